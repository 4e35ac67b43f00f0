package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"k8s.io/client-go/rest"

	"github.com/cloudmut/cloudmut/internal/testserver"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/azbloblock"
	"github.com/cloudmut/cloudmut/keyedmutex/etcdlock"
	"github.com/cloudmut/cloudmut/keyedmutex/kubelock"
	"github.com/cloudmut/cloudmut/keyedmutex/s3lock"
	"github.com/cloudmut/cloudmut/progress"
)

// ttl is waited for once. Any shorter, and a busy machine loses sound leases.
const ttl = 15 * time.Second

// freeAStuckLock does what an operator does, and leaves one idle key.
func (env environment) freeAStuckLock(t *testing.T, url string, backend keyedmutex.Backend) {
	assert.Contains(t, env.succeeds(t, "list", url), "No key is held")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	began := time.Now()
	stuck, err := (&keyedmutex.Mutex{Backend: backend}).Lock(progress.WithName(ctx, "the stuck pipeline"), "vpc-1")
	require.NoError(t, err)
	defer stuck.Unlock()
	next := make(chan error, 1)
	go func() {
		held, err := (&keyedmutex.Mutex{Backend: backend}).Lock(ctx, "vpc-1")
		assert.ErrorIs(t, stuck.Err(), keyedmutex.ErrLost, "the holder is told before the next gets in")
		held.Unlock()
		next <- err
	}()
	tickets := env.tickets(t, url)
	for len(tickets) < 2 && ctx.Err() == nil {
		tickets = env.tickets(t, url)
	}
	for _, ticket := range tickets {
		assert.WithinRange(t, ticket.Since, began, time.Now())
	}
	host, _ := os.Hostname()
	table := strings.Split(env.succeeds(t, "list", url), "\n")
	require.Len(t, table, 4)
	assert.Regexp(t, fmt.Sprintf(`^vpc-1 +held +the stuck pipeline +%s +%d +\w+s +%s$`, host, os.Getpid(), tickets[0].ID), table[1])
	assert.Regexp(t, `^vpc-1 +waiting +- `, table[2])

	env.fails(t, "no claim has the ID", "break", url, "vpc-1")
	assert.Regexp(t, `(?s)^Broke the hold of "the stuck pipeline" \(process \d+ on .*\) on vpc-1\..*within \d+s, at about`, env.succeeds(t, "break", url, `"`+tickets[0].ID+`",`))
	require.NoError(t, <-next)
	assert.Empty(t, env.tickets(t, url))
}

func TestMinIO(t *testing.T) {
	t.Parallel()
	endpoint := "http://localhost:" + testserver.Start(t, testserver.MinIO()).Port(0)
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider(testserver.MinIOAccessKey, testserver.MinIOSecretKey, ""),
	})
	_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: aws.String("state")})
	require.NoError(t, err)
	backend, err := s3lock.New(client, "state", s3lock.Options{TTL: ttl, Prefix: "team/locks"})
	require.NoError(t, err)
	with := func(secret string) environment {
		return environment{"AWS_ENDPOINT_URL=" + endpoint, "AWS_ACCESS_KEY_ID=" + testserver.MinIOAccessKey, "AWS_SECRET_ACCESS_KEY=" + secret}
	}
	env := with(testserver.MinIOSecretKey)
	env.freeAStuckLock(t, "s3://state/team/locks/", backend)
	env.fails(t, "ignores the condition of a delete", "prune", "s3://state/team/locks")
	env.fails(t, `bucket "absent" does not exist`, "list", "s3://absent")
	with("wrong-SECRET").fails(t, "SignatureDoesNotMatch", "list", "s3://state")
}

func TestAzurite(t *testing.T) {
	t.Parallel()
	service := "http://" + testserver.Start(t, testserver.Azurite()).Addrs[0] + "/" + testserver.AzuriteAccount
	connection := fmt.Sprintf("AccountName=%s;AccountKey=%s;BlobEndpoint=%s", testserver.AzuriteAccount, testserver.AzuriteKey, service)
	client, err := container.NewClientFromConnectionString(connection, "state", nil)
	require.NoError(t, err)
	_, err = client.Create(t.Context(), nil)
	require.NoError(t, err)
	backend, err := azbloblock.New(client, azbloblock.Options{TTL: ttl})
	require.NoError(t, err)
	const url = "azblob://" + testserver.AzuriteAccount + "/state"

	env := environment{"AZURE_STORAGE_CONNECTION_STRING=" + connection}
	env.freeAStuckLock(t, url, backend)
	env.fails(t, "is not for the account other", "list", "azblob://other/state")
	env.fails(t, `container "state-absent" does not exist`, "list", url+"-absent")

	signed, err := client.GetSASURL(sas.ContainerPermissions{Read: true, Write: true, List: true}, time.Now().Add(time.Hour), nil)
	require.NoError(t, err)
	token := signed[strings.Index(signed, "?"):]
	r := environment{"AZURE_STORAGE_SERVICE_ENDPOINT=" + service, "AZURE_STORAGE_SAS_TOKEN=" + token}.run(t, "prune", url)
	assert.Contains(t, r.stderr, "pruning needs to delete")
	assert.NotContains(t, r.stderr, "sig=")
	env = environment{"AZURE_STORAGE_SERVICE_ENDPOINT=" + service, "AZURE_STORAGE_KEY=" + testserver.AzuriteKey}
	assert.Equal(t, "Idle keys removed: 1\n", env.succeeds(t, "prune", url))
}

func TestAPIServer(t *testing.T) {
	t.Parallel()
	api, _ := testserver.StartAPIServer(t, "locks", "locker")
	backend, err := kubelock.New(&rest.Config{
		Host: string(api), BearerToken: testserver.KubeAdmin, TLSClientConfig: rest.TLSClientConfig{Insecure: true},
	}, "locks", kubelock.Options{TTL: ttl})
	require.NoError(t, err)
	as := func(token string) environment {
		file := filepath.Join(t.TempDir(), "config")
		require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Config","current-context":"c",
			"contexts":[{"name":"c","context":{"cluster":"c","user":"u"}}],"users":[{"name":"u","user":{"token":%q}}],
			"clusters":[{"name":"c","cluster":{"server":%q,"insecure-skip-tls-verify":true}}]}`, token, api), 0o600))
		return environment{"KUBECONFIG=" + file}
	}
	env := as(testserver.KubeAdmin)
	env.freeAStuckLock(t, "kube://locks", backend)
	assert.Equal(t, "Idle keys removed: 1\n", env.succeeds(t, "prune", "kube://locks"))
	env.fails(t, `namespace "absent" does not exist`, "list", "kube://absent")
	as("wrong-SECRET").fails(t, "Unauthorized", "list", "kube://locks")

	api.AllowLeases(t, "locks", "locker", "get", "create", "update")
	as("locker").fails(t, "listing needs list on leases", "list", "kube://locks")
	held, err := (&keyedmutex.Mutex{Backend: backend}).Lock(t.Context(), "vpc-2")
	require.NoError(t, err)
	defer held.Unlock()
	assert.Contains(t, as("locker").succeeds(t, "break", "kube://locks", env.tickets(t, "kube://locks")[0].ID), "Broke the hold on vpc-2")
}

func TestEtcd(t *testing.T) {
	t.Parallel()
	address := testserver.Start(t, testserver.Etcd("--bcrypt-cost", "4")).Addrs[0]
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{address}, Logger: zap.NewNop()})
	require.NoError(t, err)
	defer client.Close()
	backend, err := etcdlock.New(client, etcdlock.Options{TTL: ttl, Prefix: "/team"})
	require.NoError(t, err)
	url := "etcd://" + address + "/team"
	environment{}.freeAStuckLock(t, url, backend)

	must := func(_ any, err error) { require.NoError(t, err) }
	must(client.Put(t.Context(), "/team/"+strings.Repeat("0", 64)+"/\x1b[2J", `{"version":2}`))
	r := environment{}.run(t, "list", "-json", url)
	assert.Equal(t, "[]\n", r.stdout)
	assert.Contains(t, r.stderr, "warning: one key is left out")
	assert.Equal(t, 1, r.status, "a script must not take this list for the whole")
	r = environment{}.run(t, "list", url)
	assert.Equal(t, "The keys that could be read are free.\n", r.stdout)
	assert.Contains(t, r.stderr, "the list is not complete")
	assert.Equal(t, 1, r.status)

	must(client.UserAdd(t.Context(), "root", "a-SECRET"))
	must(client.RoleAdd(t.Context(), "root"))
	must(client.UserGrantRole(t.Context(), "root", "root"))
	must(client.UserAdd(t.Context(), "nobody", "a-SECRET"))
	must(client.AuthEnable(t.Context()))
	assert.Equal(t, "Idle keys removed: 0\n", environment{"ETCDCTL_USER=root:a-SECRET"}.succeeds(t, "prune", url))
	environment{"ETCDCTL_USER=root:wrong-SECRET"}.fails(t, "invalid user ID or password", "list", url)
	environment{"ETCDCTL_USER=nobody", "ETCDCTL_PASSWORD=a-SECRET"}.fails(t, "permission denied", "list", url)
}
