package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sys/unix"

	"github.com/warpsweep/warpsweep/internal/store/blob"
	"github.com/warpsweep/warpsweep/internal/store/blob/blobtest"
)

// A medium holds a store, and can be harmed. The last three work even while it is cut off or full.
type medium interface {
	env() []string
	cutOff() (fix func())
	fill(fleet []*watchedWorker) (fix func())
	// truncateABatch cuts in half the batch that is so far through the sweep's list of them. It fails if a compaction has just deleted that.
	truncateABatch(sweepID string, share float64) error
	deleteIndex()
	wasCompacted(sweepID string) bool
}

// A folderMedium is reached through a link, which stands for a mount.
type folderMedium struct{ workspace }

func newFolderMedium(w workspace) medium {
	w.must(os.Mkdir(w.path("disk"), 0o777))
	m := folderMedium{w}
	m.mount("disk")
	return m
}

func (m folderMedium) env() []string { return []string{"WARPSWEEP_STORE=mount"} }

func (m folderMedium) mount(folder string) {
	m.must(os.Symlink(folder, m.path("next")))
	m.must(os.Rename(m.path("next"), m.path("mount")))
}

func (m folderMedium) cutOff() func() {
	m.mount("nowhere")
	return func() { m.mount("disk") }
}

// fill limits the size of the workers' files, so that the kernel cuts each write
// short and then refuses it. Unlike a small file system, that needs no privilege.
func (m folderMedium) fill(fleet []*watchedWorker) func() {
	var usual unix.Rlimit
	m.must(unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
	limit := func(size uint64) {
		for _, worker := range fleet {
			if worker != nil {
				m.must(unix.Prlimit(worker.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: usual.Max}, nil))
			}
		}
	}
	limit(40)
	return func() { limit(usual.Cur) }
}

func (m folderMedium) truncateABatch(sweepID string, share float64) error {
	batches := m.glob("disk/sweeps/" + sweepID + "/batches/*/*.arrow")
	path := batches[int(share*float64(len(batches)))]
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return os.Truncate(path, info.Size()/2)
}

func (m folderMedium) deleteIndex() { m.each("disk/local/index.sqlite*", os.RemoveAll) }

func (m folderMedium) wasCompacted(sweepID string) bool {
	return len(m.glob("disk/sweeps/"+sweepID+"/"+blob.FenceName)) > 0
}

// A bucketMedium is SeaweedFS, behind a proxy that can drop connections or refuse writes.
type bucketMedium struct {
	workspace
	server     *blobtest.S3Server
	proxy      *httptest.Server
	down, full atomic.Bool
}

const bucketPrefix = "faults"

func newBucketMedium(w workspace) medium {
	m := &bucketMedium{workspace: w, server: blobtest.StartS3(w)}
	service, err := url.Parse(m.server.Endpoint)
	w.must(err)
	forward := httputil.NewSingleHostReverseProxy(service)
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	m.proxy = httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		switch isWrite := request.Method == http.MethodPut; {
		case m.down.Load():
			// Half the writes arrive, and only their answers are lost.
			if isWrite && request.ContentLength%2 == 0 && strings.Contains(request.URL.Path, "/batches/") {
				forward.ServeHTTP(httptest.NewRecorder(), request)
			}
			panic(http.ErrAbortHandler)
		case m.full.Load() && isWrite:
			http.Error(answer, "", http.StatusInsufficientStorage)
		default:
			forward.ServeHTTP(answer, request)
		}
	}))
	w.Cleanup(m.proxy.Close)
	return m
}

func (m *bucketMedium) env() []string {
	return append(m.server.Env(), "AWS_ENDPOINT_URL="+m.proxy.URL, "AWS_ENDPOINT_URL_S3="+m.proxy.URL,
		"XDG_CACHE_HOME="+m.path("cache"), "WARPSWEEP_STORE=s3://"+blobtest.S3Bucket+"/"+bucketPrefix)
}

func (m *bucketMedium) cutOff() func() {
	m.down.Store(true)
	m.proxy.CloseClientConnections()
	return func() { m.down.Store(false) }
}

func (m *bucketMedium) fill([]*watchedWorker) func() {
	m.full.Store(true)
	return func() { m.full.Store(false) }
}

func (m *bucketMedium) truncateABatch(sweepID string, share float64) error {
	client, bucket := m.server.Client(), new(blobtest.S3Bucket)
	listed, err := client.ListObjectsV2(m.Context(), &s3.ListObjectsV2Input{Bucket: bucket, Prefix: new(bucketPrefix + "/sweeps/" + sweepID + "/batches/")})
	m.must(err)
	batches := slices.DeleteFunc(listed.Contents, func(o types.Object) bool { return !strings.HasSuffix(*o.Key, ".arrow") })
	key := batches[int(share*float64(len(batches)))].Key
	object, err := client.GetObject(m.Context(), &s3.GetObjectInput{Bucket: bucket, Key: key})
	if err != nil {
		return err
	}
	defer func() { _ = object.Body.Close() }()
	data, err := io.ReadAll(object.Body)
	m.must(err)
	_, err = client.PutObject(m.Context(), &s3.PutObjectInput{Bucket: bucket, Key: key, Body: bytes.NewReader(data[:len(data)/2])})
	return err
}

func (m *bucketMedium) deleteIndex() { m.each("cache/warpsweep/*/index.sqlite*", os.RemoveAll) }

func (m *bucketMedium) wasCompacted(sweepID string) bool {
	key := bucketPrefix + "/sweeps/" + sweepID + "/" + blob.FenceName
	_, err := m.server.Client().HeadObject(m.Context(), &s3.HeadObjectInput{Bucket: new(blobtest.S3Bucket), Key: &key})
	return err == nil
}
