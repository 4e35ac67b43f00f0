package fakegoogle

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"
)

func statusOf(done bool) string {
	if done {
		return "DONE"
	}
	return "RUNNING"
}

var nameRequired = refusal{http.StatusBadRequest, "INVALID_ARGUMENT", "required", "A name is required."}

// create begins op, which adds resource to the collection of r.
func (s *Server) create(w http.ResponseWriter, r *http.Request, name string, resource object, op *operation) {
	at := r.URL.Path + "/" + name
	op.parent, op.apply = path.Dir(r.URL.Path), func() { s.resources[at] = resource }
	switch {
	case name == "":
		refuse(w, nameRequired)
	case s.resources[at] != nil:
		refuse(w, refusal{http.StatusConflict, "ALREADY_EXISTS", "alreadyExists", "Already exists: " + at})
	default:
		s.begin(w, op)
	}
}

func (s *Server) insertDatabase(w http.ResponseWriter, r *http.Request) {
	database, dir := parse(r.Body), "/v1/projects/"+r.PathValue("project")+"/operations/"
	s.create(w, r, text(database, "name"), database, &operation{
		busy: refusal{http.StatusConflict, "", "operationInProgress", "Operation failed because another operation was already in progress."},
		dir:  dir,
		show: func(name string, done bool) object {
			return object{
				"kind": "sql#operation", "name": name, "status": statusOf(done), "operationType": "CREATE_DATABASE",
				"targetProject": r.PathValue("project"), "selfLink": "https://sqladmin.googleapis.com" + dir + name,
			}
		},
	})
}

func operationsAt(r *http.Request) string {
	return "/v1/projects/" + r.PathValue("project") + "/locations/" + r.PathValue("location") + "/operations/"
}

func (s *Server) createNodePool(w http.ResponseWriter, r *http.Request) {
	pool, _ := parse(r.Body)["nodePool"].(object)
	s.create(w, r, text(pool, "name"), pool, &operation{
		busy: refusal{http.StatusBadRequest, "FAILED_PRECONDITION", "failedPrecondition", "Cluster is running incompatible operation."},
		dir:  operationsAt(r),
		show: func(name string, done bool) object {
			return object{
				"name": name, "status": statusOf(done), "operationType": "CREATE_NODE_POOL",
				"zone": r.PathValue("location"), "selfLink": "https://container.googleapis.com" + operationsAt(r) + name,
			}
		},
	})
}

// createAlloyDBInstance answers with a google.longrunning.Operation.
func (s *Server) createAlloyDBInstance(w http.ResponseWriter, r *http.Request) {
	if s.replay(w, r) {
		return
	}
	op := &operation{
		busy: refusal{http.StatusConflict, "ABORTED", "aborted", "unable to queue the operation"},
		dir:  operationsAt(r),
		show: func(name string, done bool) object {
			return object{"name": strings.TrimPrefix(operationsAt(r), "/v1/") + name, "done": done}
		},
	}
	s.create(w, r, r.URL.Query().Get("instanceId"), parse(r.Body), op)
	s.remember(r, op)
}

func requestOf(r *http.Request) string { return r.URL.Path + "?" + r.URL.Query().Get("requestId") }

// replay answers with the operation that r's requestId has begun, if there is one.
func (s *Server) replay(w http.ResponseWriter, r *http.Request) bool {
	op := s.byRequest[requestOf(r)]
	if op != nil {
		reply(w, op.show(op.name, op.done))
	}
	return op != nil
}

func (s *Server) remember(r *http.Request, op *operation) {
	if op.name != "" && r.URL.Query().Get("requestId") != "" {
		s.byRequest[requestOf(r)] = op
	}
}

const computeHost = "https://www.googleapis.com"

// parentAt returns the network or the router at that path.
func (s *Server) parentAt(at string) object {
	if s.resources[at] == nil {
		s.resources[at] = object{"name": path.Base(at), "selfLink": computeHost + at}
	}
	return s.resources[at]
}

func (s *Server) getParent(w http.ResponseWriter, r *http.Request) { reply(w, s.parentAt(r.URL.Path)) }

// changeInCompute begins op, which is on a network or a router.
func (s *Server) changeInCompute(w http.ResponseWriter, r *http.Request, op *operation) {
	if s.replay(w, r) {
		return
	}
	scope := path.Dir(path.Dir(op.parent))
	op.dir = scope + "/operations/"
	op.show = func(name string, done bool) object {
		o := object{"kind": "compute#operation", "name": name, "status": statusOf(done), "targetLink": computeHost + op.parent, "selfLink": computeHost + op.dir + name}
		if r.PathValue("region") != "" {
			o["region"] = computeHost + scope
		}
		return o
	}
	s.begin(w, op)
	s.remember(r, op)
}

func (s *Server) addPeering(w http.ResponseWriter, r *http.Request) {
	peering, _ := parse(r.Body)["networkPeering"].(object)
	if text(peering, "name") == "" {
		refuse(w, nameRequired)
		return
	}
	at := path.Dir(r.URL.Path)
	s.changeInCompute(w, r, &operation{
		parent: at,
		busy:   refusal{http.StatusBadRequest, "", "badRequest", "There is a peering operation in progress on the local or peer network. Try again later."},
		apply: func() {
			peerings, _ := s.parentAt(at)["peerings"].([]any)
			s.parentAt(at)["peerings"] = append(peerings, peering)
		},
	})
}

// patchRouter replaces each field that it is given, and a list as a whole. A router has no fingerprint.
func (s *Server) patchRouter(w http.ResponseWriter, r *http.Request) {
	patch := parse(r.Body)
	s.changeInCompute(w, r, &operation{
		parent: r.URL.Path,
		busy:   refusal{http.StatusBadRequest, "", "resourceNotReady", fmt.Sprintf("The resource '%s' is not ready", strings.TrimPrefix(r.URL.Path, "/compute/v1/"))},
		apply:  func() { maps.Copy(s.parentAt(r.URL.Path), patch) },
	})
}
