package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/notify"
	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/notifydb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// NewsRoute says what news goes to one place. Its address is only in the config file.
type NewsRoute struct {
	Name    string       `json:"name"`
	Channel news.Channel `json:"channel" enum:"slack,webhook,email"`
	Owners  []string     `json:"owners" nullable:"false" doc:"This and the next two are empty for all."`
	Jobs    []string     `json:"jobs" nullable:"false"`
	Sets    []string     `json:"sets" nullable:"false"`
	News    []news.Kind  `json:"news" nullable:"false" doc:"The kinds that it takes."`
	Checked *time.Time   `json:"checked" doc:"When a process last looked for its news."`
}

// Delivery is a message to one route.
type Delivery struct {
	ID          string         `json:"id" doc:"A webhook's webhook-id, and the start of a mail's Message-ID."`
	Created     time.Time      `json:"created"`
	Route       string         `json:"route"`
	Channel     news.Channel   `json:"channel" enum:"slack,webhook,email"`
	Kind        news.Kind      `json:"kind" enum:"broken,recovered,flaky,quarantine,source,set,digest,test"`
	Title       string         `json:"title"`
	Text        string         `json:"text"`
	Clusters    []int64        `json:"clusters" nullable:"false"`
	Outcome     notify.Outcome `json:"outcome" enum:"pending,sending,sent,unanswered,failed,dropped" doc:"unanswered may have arrived, and is not sent again."`
	Detail      *string        `json:"detail" doc:"Why it has not been sent."`
	Attempts    int            `json:"attempts"`
	LastAttempt *time.Time     `json:"last_attempt"`
	NextAttempt *time.Time     `json:"next_attempt"`
}

type deliveriesRequest struct {
	InProject
	Paged
}

type testMessageRequest struct {
	InProject
	Route string `path:"route" doc:"The route's name."`
}

func (s *server) addNotifications() {
	handle(s, get("notifications", "list-news-routes", "List the routes that news is sent to"), s.newsRoutes)
	handleWith(s, route{http.MethodPost, "notifications/{route}/test", "send-test-message", "Queue a test message; deliveries then has its outcome"},
		func(operation *huma.Operation) { operation.DefaultStatus = http.StatusAccepted }, s.sendTestMessage)
	handle(s, get("deliveries", "list-deliveries", "List the messages of the last 90 days with their outcomes, newest first"), s.deliveries)
}

func (s *server) newsRoutes(ctx context.Context, project store.Project, _ InProject) (List[NewsRoute], error) {
	routes, err := notifydb.Routes(ctx, s.store, project.ID)
	return List[NewsRoute]{Items: lists.Map(routes, func(stored notifydb.Route) NewsRoute {
		r := stored.Route
		return NewsRoute{r.Name, r.Channel, listOrEmpty(r.Owners), listOrEmpty(r.Jobs), listOrEmpty(r.Sets), r.Taken(), utcOrNull(stored.Checked)}
	})}, err
}

func (s *server) sendTestMessage(ctx context.Context, project store.Project, in testMessageRequest) (Delivery, error) {
	queued, err := notifydb.EnqueueTest(ctx, s.store, project, in.Route, time.Now())
	return deliveryOf(queued), notFoundAs(err, fmt.Sprintf("the project has no route %q; notifications lists them", in.Route))
}

func (s *server) deliveries(ctx context.Context, project store.Project, in deliveriesRequest) (List[Delivery], error) {
	c, err := in.cursor()
	if err != nil {
		return List[Delivery]{}, err
	}
	found, err := notifydb.Deliveries(ctx, s.store, project.ID, c.ID, in.Limit+1)
	return pageOf(found, in.Paged, deliveryOf, func(last notifydb.Delivery) cursor { return cursor{ID: last.ID} }), err
}

func deliveryOf(d notifydb.Delivery) Delivery {
	return Delivery{d.MessageID, d.Created.UTC(), d.Route, d.Channel, d.Kind, d.Title, d.Body(), listOrEmpty(d.Clusters),
		d.Outcome, orNull(d.Detail), d.Attempts, utcOrNull(d.LastAttempt), utcOrNull(d.NextAttempt)}
}
