package gcphttp_test

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/gcphttp"
	"github.com/cloudmut/cloudmut/internal/testkit/fakegoogle"
)

// Cloud SQL refuses the second database while it is making the first.
func Example() {
	// In a program, this is the client that authenticates, such as one from google.DefaultClient.
	client := &http.Client{Transport: fakegoogle.New(fakegoogle.Options{Duration: 200 * time.Millisecond})}

	client.Transport = &gcphttp.Transport{Base: client.Transport}

	for _, name := range []string{"orders", "users"} {
		resp, err := client.Post("https://sqladmin.invalid/v1/projects/shop/instances/main/databases",
			"application/json", strings.NewReader(`{"name":"`+name+`"}`))
		if err != nil {
			fmt.Println(err)
			return
		}
		resp.Body.Close()
		fmt.Println(name, resp.Status)
	}
	// Output:
	// orders 200 OK
	// users 200 OK
}
