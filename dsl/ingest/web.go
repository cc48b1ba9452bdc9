package ingest

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ua-parser/uap-go/uaparser"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/painless"
)

// object makes a map of keys and texts, without the texts that are empty.
func object(pairs ...string) *painless.Map {
	result := painless.NewMap()
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			result.Put(pair[0], painless.String(pair[1]))
		}
	}
	return result
}

func partsOfURI(text string) *painless.Map {
	u, err := url.Parse(text)
	if err != nil {
		throw("unable to parse URI [%s]", text)
	}
	query, err := url.PathUnescape(u.RawQuery)
	if err != nil {
		query = u.RawQuery
	}
	password, hasPassword := u.User.Password()
	parts := object("scheme", u.Scheme, "domain", u.Hostname(), "query", query, "fragment", u.Fragment, "extension",
		strings.TrimPrefix(path.Ext(u.Path), "."))
	parts.Put("path", painless.String(u.Path))
	if port, err := strconv.Atoi(u.Port()); err == nil {
		parts.Put("port", painless.Int(port))
	}
	if hasPassword {
		parts.Put("user_info", painless.String(u.User.Username()+":"+password))
		parts.Put("username", painless.String(u.User.Username()))
		parts.Put("password", painless.String(password))
	} else if u.User != nil {
		parts.Put("user_info", painless.String(u.User.Username()))
	}
	return parts
}

func uriParts(o *options) processor {
	in, target := o.input(), o.textOr("target_field", "url")
	keeps, removes := o.flag("keep_original", true), o.flag("remove_if_successful", false)
	return in.eachText(func(d *Document, text string) {
		parts := partsOfURI(text)
		if keeps {
			parts.Put("original", painless.String(text))
		}
		if removes && target != in.field {
			d.remove(in.field)
		}
		d.set(target, painless.Ref(parts))
	})
}

// agents is built on first use, because it compiles about a thousand regular expressions.
var agents = sync.OnceValues(func() (*uaparser.Parser, error) { return uaparser.New() })

// longestAgent is how much of a user agent string is examined.
const longestAgent = 1024

func userAgent(o *options) processor {
	in, target, wanted := o.input(), o.textOr("target_field", "user_agent"), o.texts("properties")
	if o.has("regex_file") || o.flag("extract_device_type", false) {
		painless.Raise(o.failure("", compat.Unsupported("[regex_file] or [extract_device_type] in the [user_agent] processor")))
	}
	o.flag("ecs", true) // it has no effect in Elasticsearch either
	all := []string{"name", "original", "os", "device", "version"}
	for i := range wanted {
		wanted[i] = strings.ToLower(wanted[i])
		if !slices.Contains(all, wanted[i]) {
			o.fail("properties", "illegal property value [%s]. valid values are %v", wanted[i], all)
		}
	}
	return in.eachText(func(d *Document, text string) {
		d.m.Spend(10_000)
		found := must(agents()).Parse(strings.Clone(text[:min(len(text), longestAgent)]))
		result := object("name", found.UserAgent.Family, "original", text, "version", found.UserAgent.ToVersionString())
		if os := found.Os; os.Family != "Other" {
			result.Put("os", painless.Ref(object("name", os.Family)))
			if version := os.ToVersionString(); version != "" {
				result.Put("os", painless.Ref(object("name", os.Family, "version", version, "full", os.Family+" "+version)))
			}
		}
		result.Put("device", painless.Ref(object("name", cmp.Or(found.Device.Family, "Other"))))
		for _, key := range all {
			if wanted != nil && !slices.Contains(wanted, key) {
				result.Remove(key)
			}
		}
		d.set(target, painless.Ref(result))
	})
}
