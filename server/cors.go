package server

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// corsPolicy says which web pages may call the node. It is nil if CORS is off.
type corsPolicy struct {
	anyOrigin, credentials   bool
	allows                   func(origin string) bool
	methods                  []string
	headers, exposed, maxAge string
}

func newCORSPolicy(values settings.Values) (*corsPolicy, error) {
	if !settings.CORSEnabled.Get(values) {
		return nil, nil
	}
	origins := strings.TrimSpace(settings.CORSOrigins.Get(values))
	listed := compat.SplitList(strings.ReplaceAll(origins, " ", ""))
	p := &corsPolicy{
		anyOrigin: origins == "*", credentials: settings.CORSCredentials.Get(values), maxAge: strconv.Itoa(settings.CORSMaxAge.Get(values)),
		allows:  func(origin string) bool { return origins == "*" || slices.Contains(listed, origin) },
		methods: compat.SplitList(strings.ToUpper(strings.Join(settings.CORSMethods.Get(values), ","))),
		headers: strings.Join(settings.CORSHeaders.Get(values), ","), exposed: strings.Join(settings.CORSExposed.Get(values), ","),
	}
	if len(origins) > 2 && origins[0] == '/' && origins[len(origins)-1] == '/' {
		pattern, err := regexp.Compile("^(?:" + origins[1:len(origins)-1] + ")$")
		if err != nil {
			return nil, fmt.Errorf("[%s]: %w", settings.CORSOrigins.Name, err)
		}
		p.allows = pattern.MatchString
	}
	return p, nil
}

// admit adds the headers that a page needs. It answers a preflight itself, and
// refuses a page that is not allowed, so that not even a blind write gets through.
func (p *corsPolicy) admit(c *fasthttp.RequestCtx) (answered bool, err error) {
	request, response := &c.Request.Header, &c.Response.Header
	origin := string(request.Peek("Origin"))
	if !p.anyOrigin || p.credentials {
		response.Set("Vary", "Origin")
	}
	if _, host, _ := strings.Cut(origin, "://"); origin == "" || host == string(request.Host()) {
		return false, nil
	}
	asked := string(request.Peek("Access-Control-Request-Method"))
	preflight := request.IsOptions() && asked != ""
	if !p.allows(origin) || preflight && !slices.Contains(p.methods, asked) {
		return true, compat.Errorf(http.StatusForbidden, "security_exception",
			"the settings [http.cors.*] do not allow this request from [%s]", origin)
	}
	if p.credentials {
		response.Set("Access-Control-Allow-Credentials", "true")
	} else if p.anyOrigin {
		origin = "*"
	}
	response.Set("Access-Control-Allow-Origin", origin)
	response.Set("Access-Control-Expose-Headers", p.exposed)
	if preflight {
		response.Set("Access-Control-Allow-Methods", strings.Join(p.methods, ","))
		response.Set("Access-Control-Allow-Headers", p.headers)
		response.Set("Access-Control-Max-Age", p.maxAge)
	}
	return preflight, nil
}
