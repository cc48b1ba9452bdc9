package server

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/security"
	"github.com/taut-search/taut/compat"
)

var (
	securityParams = parsedBy("refresh", parseRefresh) // a change is always visible at once
	getKeysParams  = slices.Concat(texts("id name username realm_name"), flags("owner active_only"),
		missingFlags("with_limited_by with_profile_uid"))
)

// secured refuses a route on a node without authentication, where users and keys would protect nothing.
func secured(handle func(*Server, *exchange) error) func(*Server, *exchange) error {
	return func(s *Server, x *exchange) error {
		if s.Security == nil {
			return compat.IllegalArgument("[_security] needs authentication: set [xpack.security.enabled] to true")
		}
		return handle(s, x)
	}
}

func (s *Server) whoAmI(x *exchange) error { return x.encode(x.subject.Identity(), nil) }

func (s *Server) hasPrivileges(x *exchange) error {
	if name, given := x.params["name"]; given && name != x.subject.User.Name {
		return access.Forbidden("users may only check the privileges of their own account")
	}
	return x.encode(x.subject.Has(x.body))
}

func (s *Server) ownPrivileges(x *exchange) error {
	return x.encode(s.Security.PrivilegesOf(x.subject))
}

func (s *Server) putUser(x *exchange) error {
	created, err := s.Security.PutUser(x.ctx, x.params["name"], x.body)
	return x.encode(map[string]bool{"created": created}, err)
}

func (s *Server) getUsers(x *exchange) error {
	users := s.Security.Users(x.params.list("name"))
	return x.encodeFound(len(users) > 0, users, nil)
}

func (s *Server) deleteUser(x *exchange) error {
	found, err := s.Security.DeleteUser(x.ctx, x.params["name"])
	return x.encodeFound(found, map[string]bool{"found": found}, err)
}

func (s *Server) changePassword(x *exchange) error {
	return x.encode(struct{}{}, s.Security.ChangePassword(x.ctx, x.subject, cmp.Or(x.params["name"], x.subject.User.Name), x.body))
}

func enableUser(enabled bool) func(*Server, *exchange) error {
	return func(s *Server, x *exchange) error {
		return x.encode(struct{}{}, s.Security.EnableUser(x.ctx, x.subject, x.params["name"], enabled))
	}
}

func (s *Server) putRole(x *exchange) error {
	created, err := s.Security.PutRole(x.ctx, x.params["name"], x.body)
	return x.encode(map[string]map[string]bool{"role": {"created": created}}, err)
}

func (s *Server) getRoles(x *exchange) error {
	roles := s.Security.Roles(x.params.list("name"))
	return x.encodeFound(len(roles) > 0, roles, nil)
}

func (s *Server) deleteRole(x *exchange) error {
	found, err := s.Security.DeleteRole(x.ctx, x.params["name"])
	return x.encodeFound(found, map[string]bool{"found": found}, err)
}

func (s *Server) createKey(x *exchange) error {
	return x.encode(s.Security.CreateKey(x.ctx, x.subject, x.body))
}

func (s *Server) updateKey(x *exchange) error {
	updated, err := s.Security.UpdateKey(x.ctx, x.subject, x.params["id"], x.body)
	return x.encode(map[string]bool{"updated": updated}, err)
}

func (s *Server) getKeys(x *exchange) error {
	filter := &security.KeyFilter{
		IDs: x.params.list("id"), Name: x.params["name"], Owner: x.params["username"], Realm: x.params["realm_name"],
		Own: x.params.flag("owner", false), ActiveOnly: x.params.flag("active_only", false),
	}
	keys, err := s.Security.Keys(x.subject, filter)
	return x.encodeFound(len(keys) > 0 || filter.IDs == nil, map[string][]security.Key{"api_keys": keys}, err)
}

func (s *Server) invalidateKeys(x *exchange) error {
	filter := new(security.KeyFilter)
	if err := filter.ParseBody(x.body); err != nil {
		return err
	}
	return x.encode(s.Security.InvalidateKeys(x.ctx, x.subject, filter))
}

// encodeFound is encode for a response that keeps its shape under a 404.
func (x *exchange) encodeFound(found bool, value any, err error) error {
	if !found {
		x.status = http.StatusNotFound
	}
	return x.encode(value, err)
}
