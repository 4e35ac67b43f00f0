package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/azbloblock"
	"github.com/cloudmut/cloudmut/keyedmutex/etcdlock"
	"github.com/cloudmut/cloudmut/keyedmutex/filelock"
	"github.com/cloudmut/cloudmut/keyedmutex/kubelock"
	"github.com/cloudmut/cloudmut/keyedmutex/s3lock"
)

// open finds credentials and endpoints as the store's own tools do.
func (p place) open(ctx context.Context) (keyedmutex.Inspector, error) {
	switch p.scheme {
	case "file":
		return openDirectory(p.path)
	case "s3":
		return openBucket(ctx, p)
	case "azblob":
		client, err := containerClient(p)
		if err != nil {
			return nil, err
		}
		return azbloblock.New(client, azbloblock.Options{Prefix: p.path})
	case "kube":
		return openNamespace(p.host)
	}
	return openEtcd(ctx, p)
}

// openDirectory looks first, since filelock.New would make any path a lock directory.
func openDirectory(dir string) (keyedmutex.Inspector, error) {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the directory %s does not exist", text(dir))
	case err != nil:
		return nil, err
	case len(entries) == 0:
		return emptyDirectory{}, nil
	case !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "guard" }):
		return nil, fmt.Errorf("%s is not a lock directory: it has no file named guard", text(dir))
	}
	return filelock.New(dir, filelock.Options{})
}

// An emptyDirectory is left as it is. Files that an operator made there might be closed to the programs.
type emptyDirectory struct{}

func (emptyDirectory) Tickets(context.Context) ([]keyedmutex.Ticket, error) { return nil, nil }
func (emptyDirectory) Prune(context.Context) (int, error)                   { return 0, nil }

func (emptyDirectory) Break(context.Context, string) error {
	return errors.New("no claim has that ID: the directory is empty")
}

func openBucket(ctx context.Context, p place) (keyedmutex.Inspector, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"))
	if err != nil {
		return nil, fmt.Errorf("AWS's configuration: %w", err)
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, fmt.Errorf("found no AWS credentials (set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY): %w", err)
	}
	client := s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil })
	return s3lock.New(client, p.host, s3lock.Options{Prefix: p.path})
}

func containerClient(p place) (*container.Client, error) {
	if connection := os.Getenv("AZURE_STORAGE_CONNECTION_STRING"); connection != "" {
		client, err := container.NewClientFromConnectionString(strings.TrimSpace(connection), p.container, nil)
		if err != nil {
			return nil, fmt.Errorf("AZURE_STORAGE_CONNECTION_STRING: %w", err)
		}
		address, _, _ := strings.Cut(client.URL(), "?")
		if !strings.Contains(connection+";", "AccountName="+p.host+";") && !strings.Contains(address, "/"+p.host+".") && !strings.Contains(address, "/"+p.host+"/") {
			return nil, fmt.Errorf("AZURE_STORAGE_CONNECTION_STRING is not for the account %s: change it, or unset it", p.host)
		}
		return client, nil
	}
	service := cmp.Or(os.Getenv("AZURE_STORAGE_SERVICE_ENDPOINT"), "https://"+p.host+".blob.core.windows.net")
	address := strings.TrimSuffix(service, "/") + "/" + p.container
	if key := os.Getenv("AZURE_STORAGE_KEY"); key != "" {
		credential, err := container.NewSharedKeyCredential(p.host, strings.TrimSpace(key))
		if err != nil {
			return nil, fmt.Errorf("AZURE_STORAGE_KEY: %w", err)
		}
		return container.NewClientWithSharedKeyCredential(address, credential, nil)
	}
	if token := os.Getenv("AZURE_STORAGE_SAS_TOKEN"); token != "" {
		return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(strings.TrimSpace(token), "?"), nil)
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, credential, nil)
}

func openNamespace(namespace string) (keyedmutex.Inspector, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	cfg, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, new(clientcmd.ConfigOverrides)).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("found no Kubernetes cluster: set KUBECONFIG, or choose a context with kubectl")
	} else if err != nil {
		return nil, err
	}
	return kubelock.New(cfg, namespace, kubelock.Options{})
}

// openEtcd leaves the client open until the command ends.
func openEtcd(ctx context.Context, p place) (keyedmutex.Inspector, error) {
	const timeout = 10 * time.Second
	spec := clientv3.ConfigSpec{
		Endpoints: strings.Split(strings.TrimSuffix(p.host, ","), ","), DialTimeout: timeout,
		Secure: &clientv3.SecureConfig{
			Cacert: os.Getenv("ETCDCTL_CACERT"), Cert: os.Getenv("ETCDCTL_CERT"), Key: os.Getenv("ETCDCTL_KEY"),
			InsecureTransport:  os.Getenv("ETCDCTL_INSECURE_TRANSPORT") != "false",
			InsecureSkipVerify: os.Getenv("ETCDCTL_INSECURE_SKIP_TLS_VERIFY") == "true",
		},
		Auth: &clientv3.AuthConfig{Username: os.Getenv("ETCDCTL_USER"), Password: os.Getenv("ETCDCTL_PASSWORD")},
	}
	if spec.Auth.Password == "" {
		spec.Auth.Username, spec.Auth.Password, _ = strings.Cut(spec.Auth.Username, ":")
	}
	if spec.Auth.Username != "" && spec.Auth.Password == "" {
		return nil, errors.New("ETCDCTL_USER has no password: set ETCDCTL_PASSWORD")
	}
	cfg, err := clientv3.NewClientConfig(&spec, zap.NewNop())
	if err != nil {
		return nil, fmt.Errorf("etcd's certificates: %w", err)
	}
	cfg.Logger, cfg.Context = zap.NewNop(), ctx
	client, err := clientv3.New(*cfg)
	if err != nil {
		return nil, fmt.Errorf("cannot log in to etcd at %s: %w", p.host, err)
	}
	options := etcdlock.Options{RequestTimeout: timeout}
	if prefix := strings.Trim(p.path, "/"); prefix != "" {
		options.Prefix = "/" + prefix
	}
	return etcdlock.New(client, options)
}
