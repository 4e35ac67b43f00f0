package main

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
)

// A place is where locks are kept.
type place struct {
	scheme    string
	host      string // the bucket, account, namespace or etcd members
	container string // of Blob Storage
	path      string // the prefix, or the directory
}

var (
	errScheme = errors.New("the URL must be like file:///dir, s3://bucket/prefix, azblob://account/container/prefix, " +
		"kube://namespace or etcd://host:port/prefix")
	accountName = regexp.MustCompile(`^[a-z0-9]+$`)
	etcdMembers = regexp.MustCompile(`^(([\w.-]+|\[[\w:.%]+\]):\d{1,5}(,|$))+$`)
)

// parseURL takes a prefix as it is written, as the stores' own tools do. Its errors do not repeat the URL.
func parseURL(raw string) (place, error) {
	raw = strings.TrimSpace(raw)
	scheme, rest, found := strings.Cut(raw, "://")
	p := place{scheme: strings.ToLower(scheme)}
	p.host, p.path, _ = strings.Cut(rest, "/")
	switch {
	case !found:
		return p, errScheme
	case strings.Contains(p.host, "@") || strings.Contains(p.host, ":") && strings.Contains(p.path, "@") || strings.Contains(rest, "?"):
		return p, errors.New("the URL may have no password, token or query: credentials come from the environment")
	case p.scheme == "file":
		return parseFileURL(raw)
	case p.scheme == "s3" && p.host == "":
		return p, errors.New("the URL names no bucket, as in s3://bucket/prefix")
	case p.scheme == "azblob":
		if p.container, p.path, _ = strings.Cut(p.path, "/"); !accountName.MatchString(p.host) || p.container == "" {
			return p, errors.New("the URL must have a storage account's bare name and then a container, as in azblob://account/container/prefix")
		}
	case p.scheme == "kube" && (p.host == "" || p.path != ""):
		return p, errors.New("the URL must have a namespace and nothing else, as in kube://namespace")
	case p.scheme == "etcd" && !etcdMembers.MatchString(p.host):
		return p, errors.New("the URL must have a host and a port, as in etcd://127.0.0.1:2379/prefix")
	case p.scheme != "s3" && p.scheme != "kube" && p.scheme != "etcd":
		return p, errScheme
	}
	return p, nil
}

func parseFileURL(raw string) (place, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Host != "" && u.Host != "localhost" || u.Path == "" || u.Fragment != "" {
		return place{}, errors.New("a file URL has three slashes and an absolute path, as in file:///dir, with %25 for % and %23 for #")
	}
	if filepath.VolumeName(u.Path[1:]) != "" { // file:///C:/dir
		u.Path = u.Path[1:]
	}
	return place{scheme: "file", path: filepath.FromSlash(u.Path)}, nil
}

// String has the default prefix, if the URL left it out.
func (p place) String() string {
	prefix := "/" + cmp.Or(strings.Trim(p.path, "/"), "cloudmut/locks")
	switch p.scheme {
	case "file":
		return p.path
	case "kube":
		prefix = ""
	case "azblob":
		prefix = "/" + p.container + prefix
	}
	return p.scheme + "://" + p.host + prefix
}
