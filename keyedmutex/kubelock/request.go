package kubelock

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

// send returns the answer, which is an object of the given kind. A refusal by the API
// server wraps a *StatusError. One by a proxy in front of it is a plain error.
func send[T any](ctx context.Context, client *http.Client, method, url, kind string, body []byte) (object T, _ http.Header, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return object, nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return object, nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return object, nil, err
	}
	var status metav1.Status
	_ = json.Unmarshal(answer, &status) // fills Kind, whatever else the object has
	switch {
	case status.Kind == kind:
		err = json.Unmarshal(answer, &object)
		return object, response.Header, err
	case status.Kind == "Status" && status.Status == metav1.StatusSuccess && method == http.MethodDelete:
		return object, response.Header, nil
	case status.Kind == "Status":
		err = &apierrors.StatusError{ErrStatus: status}
	case response.StatusCode == http.StatusTooManyRequests: // the API server's own is plain text
		err = fmt.Errorf("the server is overloaded: %s: %.200q", response.Status, answer)
	default:
		err = fmt.Errorf("the answer is not a Kubernetes API server's: %s: %.200q", response.Status, answer)
	}
	return object, nil, backend.RetryAfter(err, response.Header.Get("Retry-After"))
}

const lockNeeds = "locks need get, create and update"

// explain marks err, which may be nil, as a conflict or as lasting, if it is either. needs names the verbs of its request.
func (s *store) explain(err error, needs string) error {
	var answer *apierrors.StatusError
	if !errors.As(err, &answer) {
		return err
	}
	unusable := func(why string) error {
		return fmt.Errorf("%w: namespace %q %s: %w", storelock.ErrUnusable, s.namespace, why, err)
	}
	switch denied := "denies permission (" + needs + " on leases.coordination.k8s.io)"; answer.ErrStatus.Code {
	case http.StatusConflict:
		return fmt.Errorf("%w: %w", storelock.ErrConflict, err)
	case http.StatusNotFound:
		return unusable("does not exist")
	case http.StatusUnauthorized: // after which the client fetches a new token
		return &backend.Retry{Err: unusable(denied)}
	case http.StatusForbidden:
		return unusable(denied)
	case http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return unusable("refuses the request")
	}
	return err
}
