package testserver

import (
	"context"
	"net"
	"path/filepath"
)

// The credentials of MinIO and Azurite.
const (
	MinIOAccessKey = "not-a-real-key"
	MinIOSecretKey = "not-a-real-secret"
	AzuriteAccount = "account"
	AzuriteKey     = "bm90IGEgcmVhbCBrZXk=" // "not a real key"
)

// MinIO returns the Config of a MinIO with no buckets.
func MinIO() Config {
	return Config{
		Program: "minio",
		Install: "conda-forge's minio-server",
		Args: func(s *Server) []string {
			return []string{"server", "--quiet", "--address", s.Addrs[0], "--certs-dir", filepath.Join(s.Dir, "certs"), filepath.Join(s.Dir, "data")}
		},
		Env: []string{
			"MINIO_ROOT_USER=" + MinIOAccessKey, "MINIO_ROOT_PASSWORD=" + MinIOSecretKey,
			"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
		},
		Ready: HTTPReady("/minio/health/cluster"),
	}
}

// Azurite returns the Config of Azurite's Blob Storage, with no containers.
func Azurite() Config {
	return Config{
		Program: "azurite-blob",
		Install: "npm's azurite",
		Args: func(s *Server) []string {
			return []string{"--blobHost", "127.0.0.1", "--blobPort", s.Port(0), "--location", s.Dir, "--silent", "--skipApiVersionCheck", "--disableTelemetry"}
		},
		Env: []string{"AZURITE_ACCOUNTS=" + AzuriteAccount + ":" + AzuriteKey},
		Ready: func(ctx context.Context, s *Server) error { // it listens only once its data is loaded
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Addrs[0])
			if err != nil {
				return err
			}
			return conn.Close()
		},
	}
}
