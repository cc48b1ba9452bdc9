package compat

import (
	"net/http"
	"strings"
)

// Media types of responses.
const (
	MediaJSON = "application/json"
	MediaText = "text/plain; charset=UTF-8"
)

const vendorPrefix = "application/vnd.elasticsearch+"

// versionedJSON is the answer to each compatible-with that clients may ask for.
var versionedJSON = map[string]string{
	"7": vendorPrefix + "json;compatible-with=7",
	"8": vendorPrefix + "json;compatible-with=8",
	"9": vendorPrefix + "json;compatible-with=9",
}

// mediaType is a Content-Type, or one choice of an Accept header.
type mediaType struct {
	format  string // such as "json" or "x-ndjson"; empty outside application/
	version string // of compatible-with
}

func parseMediaType(text string) (m mediaType) {
	name, parameters, _ := strings.Cut(strings.ToLower(text), ";")
	name = strings.TrimSpace(name)
	if format, ok := strings.CutPrefix(name, vendorPrefix); ok {
		m.format = format
	} else if format, ok := strings.CutPrefix(name, "application/"); ok {
		m.format = format
	}
	for parameter := range strings.SplitSeq(parameters, ";") {
		if key, value, _ := strings.Cut(parameter, "="); strings.TrimSpace(key) == "compatible-with" {
			m.version = strings.Trim(value, `" `)
		}
	}
	return m
}

func (m mediaType) isJSON() bool { return m.format == "json" || m.format == "x-ndjson" }

func (m mediaType) checkVersion(header string) error {
	if m.version != "" && versionedJSON[m.version] == "" {
		return mediaError(http.StatusBadRequest, "%s version must be 7, 8 or 9, but found [%s]", header, m.version)
	}
	return nil
}

// CheckContentType accepts JSON and NDJSON bodies. Refusing the rest also keeps
// a web page from posting forms to a server on its visitor's machine.
func CheckContentType(header string) error {
	m := parseMediaType(header)
	switch {
	case header == "":
		return mediaError(http.StatusNotAcceptable, "Content-Type header is missing")
	case !m.isJSON():
		return mediaError(http.StatusNotAcceptable, "Content-Type header [%s] is not supported", header)
	}
	return m.checkVersion("Content-Type")
}

// AcceptedJSON returns the JSON media type that an Accept header asks for, or
// "" if it names none. A request for only YAML, CBOR or SMILE is refused.
func AcceptedJSON(header string) (contentType string, err error) {
	for choice := range strings.SplitSeq(header, ",") {
		switch m := parseMediaType(choice); {
		case m.isJSON() && m.version != "":
			return versionedJSON[m.version], m.checkVersion("Accept")
		case m.isJSON():
			return MediaJSON, nil
		case m.format == "yaml" || m.format == "cbor" || m.format == "smile":
			err = mediaError(http.StatusNotAcceptable, "Accept header [%s] is not supported: taut answers in JSON", header)
		}
	}
	return "", err
}

func mediaError(status int, format string, args ...any) error {
	return Errorf(status, "media_type_header_exception", format, args...)
}
