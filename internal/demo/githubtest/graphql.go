package githubtest

import (
	"net/http"
	"regexp"
	"strconv"
)

const graphQLPath = "/graphql"

var (
	askedRepo  = regexp.MustCompile(`repository\(owner: "([^"]+)", name: "([^"]+)"\)`)
	askedIssue = regexp.MustCompile(`(\w+): issue\(number: (\d+)\) \{number duplicateOf \{number repository \{databaseId\}\}\}`)
	askedPull  = regexp.MustCompile(`(\w+): pullRequest\(number: (\d+)\) \{number reviewDecision latestOpinionatedReviews\(first: 100, writersOnly: true\) \{nodes \{author \{login\}\}\}\}`)
)

// answerGraphQL knows two questions: of which issues some others are duplicates, and which reviews count.
func (s *Server) answerGraphQL(w http.ResponseWriter, request *http.Request) {
	var body struct{ Query string }
	if !(call{w: w, r: request}).decode(&body) {
		return
	}
	var r *repo
	if named := askedRepo.FindStringSubmatch(body.Query); named != nil {
		r = s.repoByName(named[1] + "/" + named[2])
	}
	if r == nil {
		send(w, http.StatusOK, object{"errors": []object{{"type": "NOT_FOUND"}}})
		return
	}
	answers := object{}
	reply := object{"data": object{"repository": answers}}
	var problems []object
	for _, asked := range append(askedIssue.FindAllStringSubmatch(body.Query, -1), askedPull.FindAllStringSubmatch(body.Query, -1)...) {
		number, _ := strconv.Atoi(asked[2])
		switch issue := r.issues[number]; {
		case issue == nil:
			answers[asked[1]] = nil
			problems = append(problems, object{"type": "NOT_FOUND", "path": []string{"repository", asked[1]}})
			reply["errors"] = problems
		case askedPull.MatchString(asked[0]):
			answers[asked[1]] = r.rulingJSON(issue)
		case issue.DuplicateOf == 0:
			answers[asked[1]] = object{"number": number, "duplicateOf": nil}
		default:
			answers[asked[1]] = object{"number": number, "duplicateOf": object{"number": issue.DuplicateOf, "repository": object{"databaseId": r.id}}}
		}
	}
	send(w, http.StatusOK, reply)
}
