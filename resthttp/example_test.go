package resthttp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/cloudmut/cloudmut/resthttp"
	"github.com/cloudmut/cloudmut/throttle"
)

func Example() {
	answers := []int{http.StatusTooManyRequests, http.StatusCreated}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(answers[0])
		answers = answers[1:]
	}))
	defer server.Close()
	client := server.Client()

	client.Transport = &resthttp.Transport{Base: client.Transport}

	resp, err := client.Post(server.URL+"/servers", "application/json", strings.NewReader(`{"name":"web"}`))
	if err != nil {
		fmt.Println(err)
		return
	}
	defer resp.Body.Close()
	fmt.Println(resp.Status)
	// Output: 201 Created
}

func ExampleTransport_keys() {
	transport := &resthttp.Transport{
		Throttles: new(throttle.Set),
		Keys: func(r *http.Request) ([]string, bool) { // one change at a time in each zone
			rest, inZone := strings.CutPrefix(r.URL.Path, "/zones/")
			zone, _, _ := strings.Cut(rest, "/")
			return []string{"zone " + zone}, inZone && r.Method != http.MethodGet
		},
	}
	fmt.Println(transport.Keys(httptest.NewRequest(http.MethodPost, "/zones/z1/records", nil)))
	// Output: [zone z1] true
}
