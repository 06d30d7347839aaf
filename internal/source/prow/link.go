package prow

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// linkKeys are the names in finished.json's metadata of a link to the build, best first.
var linkKeys = []string{"run_url", "run-url", "build_url", "build-url", "job_url", "job-url", "url"}

// link is the best page for people about the build in dir, or empty.
func (s *tree) link(m metadata, dir string) string {
	stated := []scalar{m.job.Status.URL}
	for _, key := range linkKeys {
		stated = append(stated, m.finished.Metadata[key])
	}
	for _, link := range stated {
		if IsWebAddress(string(link)) {
			return string(link)
		}
	}
	bucket, object := s.store.Bucket(), dir
	if bucket == "" {
		bucket, object = originOfCopy(dir)
	}
	deck := strings.TrimRight(s.options.ProwURL, "/")
	switch {
	case strings.Contains(deck, "/view/") && !s.inBucket() && object != "":
		return deck + escaped(object)
	case deck != "" && bucket != "":
		deck, _, _ = strings.Cut(deck, "/view/")
		return deck + escaped("view/gs/"+bucket+"/"+object)
	case s.inBucket():
		return "https://console.cloud.google.com/storage/browser" + escaped(bucket+"/"+object)
	}
	return ""
}

// originOfCopy takes the folder that holds logs or pr-logs to be named after its bucket, as gcloud names a copy.
func originOfCopy(dir string) (bucket, object string) {
	parts := strings.Split(dir, "/")
	for i, part := range slices.Backward(parts) {
		if i > 0 && i < len(parts)-2 && (part == "logs" || part == "pr-logs") {
			return parts[i-1], path.Join(parts[i:]...)
		}
	}
	return "", ""
}

func escaped(path string) string { return (&url.URL{Path: "/" + path}).EscapedPath() }

// IsWebAddress reports whether link is an http or https URL, and holds no password.
func IsWebAddress(link string) bool {
	parsed, err := url.Parse(link)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != "" && parsed.User == nil
}
