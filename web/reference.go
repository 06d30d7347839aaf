package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// reference is the API's description, laid out for reading.
type reference struct {
	Groups []routeGroup
	Types  []apiType
}

type routeGroup struct {
	Name   string
	Routes []apiRoute
}

type apiRoute struct {
	ID, Method, Path, Summary, Description string
	Parameters                             []apiField
	Body, Reply                            typeName
}

type apiType struct {
	Name   string
	Fields []apiField
}

type apiField struct {
	Name, About string
	Type        typeName
	Required    bool
}

// typeName reads as Before, then Linked, which is a type of the page, then After.
type typeName struct{ Before, Linked, After string }

const projectRoutes = "/api/v1/projects/{project}/"

func (s *site) serveReference(w http.ResponseWriter, r *http.Request) {
	s.render(w, http.StatusOK, "reference", &page{Title: "API reference", Data: referenceOf(s.API)})
}

func referenceOf(api *huma.OpenAPI) (ref reference) {
	types := api.Components.Schemas.Map()
	for _, address := range slices.Sorted(maps.Keys(api.Paths)) {
		short, inProject := strings.CutPrefix(address, projectRoutes)
		group, _, _ := strings.Cut(short, "/")
		if !inProject {
			group = "outside a project"
		}
		if last := len(ref.Groups) - 1; last < 0 || ref.Groups[last].Name != group {
			ref.Groups = append(ref.Groups, routeGroup{Name: group})
		}
		item, routes := api.Paths[address], &ref.Groups[len(ref.Groups)-1].Routes
		for _, operation := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if operation != nil {
				*routes = append(*routes, routeOf(operation, short, types))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		if itemsOf(name, types) != nil {
			continue
		}
		described := apiType{Name: name}
		for _, field := range slices.Sorted(maps.Keys(types[name].Properties)) {
			schema := types[name].Properties[field]
			described.Fields = append(described.Fields, apiField{Name: field, About: schema.Description, Type: nameOf(schema, types)})
		}
		ref.Types = append(ref.Types, described)
	}
	return ref
}

func routeOf(operation *huma.Operation, address string, types map[string]*huma.Schema) apiRoute {
	route := apiRoute{ID: operation.OperationID, Method: operation.Method, Path: address, Summary: operation.Summary, Description: operation.Description}
	for _, p := range operation.Parameters {
		if p.Name != "project" && (p.In != "path" || p.Description != "") {
			route.Parameters = append(route.Parameters, apiField{p.Name, cmp.Or(p.Description, p.Schema.Description), nameOf(p.Schema, types), p.Required})
		}
	}
	contentOf := func(content map[string]*huma.MediaType) typeName {
		if json := content["application/json"]; json != nil && json.Schema != nil {
			return nameOf(json.Schema, types)
		}
		return typeName{Before: strings.Join(slices.Sorted(maps.Keys(content)), ", ")}
	}
	if operation.RequestBody != nil {
		route.Body = contentOf(operation.RequestBody.Content)
	}
	if reply := operation.Responses["200"]; reply != nil {
		route.Reply = contentOf(reply.Content)
	}
	return route
}

// itemsOf returns what a type is a page of, or nil.
func itemsOf(name string, types map[string]*huma.Schema) *huma.Schema {
	if fields := types[name].Properties; len(fields) == 2 && fields["items"] != nil && fields["next"] != nil {
		return fields["items"].Items
	}
	return nil
}

func nameOf(schema *huma.Schema, types map[string]*huma.Schema) (name typeName) {
	switch {
	case schema.Ref != "" && itemsOf(path.Base(schema.Ref), types) != nil:
		name = nameOf(itemsOf(path.Base(schema.Ref), types), types)
		name.Before = "a page of " + name.Before
	case schema.Ref != "":
		name.Linked = path.Base(schema.Ref)
	case schema.Items != nil:
		name = nameOf(schema.Items, types)
		name.Before = "list of " + name.Before
	case schema.Enum != nil:
		name.Before = strings.Join(lists.Map(schema.Enum, func(value any) string { return fmt.Sprint(value) }), " | ")
	case schema.Type == "string":
		name.Before = cmp.Or(schema.Format, "string")
	default:
		name.Before = cmp.Or(schema.Type, "any")
	}
	if schema.Nullable {
		name.After += " or null"
	}
	if schema.Default != nil {
		name.After += fmt.Sprint(", by default ", schema.Default)
	}
	return name
}
