package fakedynamodb

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/examples/internal/fakeaws"
)

type answer struct {
	Table   *table `json:",omitempty"`
	Type    string `json:"__type,omitempty"`
	Message string `json:"message,omitempty"`
}

type table struct {
	TableName, TableArn, TableStatus, GlobalTableVersion string

	SSEDescription struct{ Status, SSEType, KMSMasterKeyArn string }
	Replicas       []replica
}

type replica struct {
	RegionName, ReplicaStatus string
	Key                       string `json:"KMSMasterKeyId,omitempty"`
}

// ServeHTTP serves DescribeTable in DynamoDB's JSON protocol. The first label of the host is the region.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var in struct{ TableName string }
	err := json.NewDecoder(r.Body).Decode(&in)
	select {
	case <-time.After(Latency):
	case <-r.Context().Done():
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	region, _, _ := strings.Cut(r.Host, ".")
	s.stats.Requests++
	w.Header().Set("X-Amzn-Requestid", fmt.Sprintf("%052d", s.stats.Requests))

	_, hasTable := s.options.Keys[region]
	switch {
	case slices.Contains(s.options.Down, region):
		fail(w, http.StatusInternalServerError, "InternalServerError", "Internal server error")
	case err != nil:
		fail(w, http.StatusBadRequest, "SerializationException", err.Error())
	case r.Header.Get("X-Amz-Target") != "DynamoDB_20120810.DescribeTable":
		fail(w, http.StatusBadRequest, "UnknownOperationException", "Only DescribeTable is served here")
	case !hasTable || in.TableName != s.options.Table:
		fail(w, http.StatusBadRequest, "ResourceNotFoundException", "Requested resource not found: Table: "+in.TableName+" not found")
	default:
		reply(w, http.StatusOK, answer{Table: s.describe(region)})
	}
}

func (s *Server) describe(region string) *table {
	t := &table{
		TableName: s.options.Table, TableStatus: "ACTIVE", GlobalTableVersion: "2019.11.21",
		TableArn: fmt.Sprintf("arn:aws:dynamodb:%s:%s:table/%s", region, fakeaws.Account, s.options.Table),
	}
	t.SSEDescription.Status, t.SSEDescription.SSEType = "ENABLED", "KMS"
	t.SSEDescription.KMSMasterKeyArn = s.options.Keys[region]
	showKeys := s.showKeys(region)
	for _, other := range slices.Sorted(maps.Keys(s.options.Keys)) {
		if other == region {
			continue
		}
		r := replica{RegionName: other, ReplicaStatus: "ACTIVE"}
		if showKeys {
			r.Key = s.options.Keys[other]
		}
		t.Replicas = append(t.Replicas, r)
	}
	return t
}

func fail(w http.ResponseWriter, status int, code, message string) {
	reply(w, status, answer{Type: "com.amazonaws.dynamodb.v20120810#" + code, Message: message})
}

func reply(w http.ResponseWriter, status int, a answer) {
	body, _ := json.Marshal(a) // strings only: it cannot fail
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	w.Header().Set("X-Amz-Crc32", fmt.Sprint(crc32.ChecksumIEEE(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only when the client has gone
}
