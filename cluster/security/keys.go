package security

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// keyRetention is how long a key that no longer works stays listed.
const keyRetention = 7 * 24 * time.Hour

// sweepInterval bounds how often old keys are looked for, because that parses every key.
const sweepInterval = time.Minute

// Key is an API key as the API shows one. Its times are in milliseconds since 1970.
type Key struct {
	ID           string                 `json:"id"`
	Name         string                 `json:"name"`
	Type         string                 `json:"type"`
	Creation     int64                  `json:"creation"`
	Expiration   int64                  `json:"expiration,omitempty"`
	Invalidated  bool                   `json:"invalidated"`
	Invalidation int64                  `json:"invalidation,omitempty"`
	Owner        string                 `json:"username"`
	Realm        string                 `json:"realm"`
	Metadata     json.RawMessage        `json:"metadata"`
	Roles        map[string]access.Role `json:"role_descriptors"`
}

// storedKey is an API key as it is stored. A fast hash is enough for its secret, which is 128
// random bits.
type storedKey struct {
	Key       Key                    `json:"Key"`
	Digest    []byte                 `json:"Digest"`
	LimitedBy map[string]access.Role `json:"LimitedBy"` // its owner's roles when it was made
}

func (k *Key) activeAt(t time.Time) bool {
	return (!k.Invalidated || t.UnixMilli() < k.Invalidation) && (k.Expiration == 0 || t.UnixMilli() < k.Expiration)
}

func (k *Key) active() bool { return !k.Invalidated && (k.Expiration == 0 || k.activeAt(time.Now())) }

// NewKey is the response to creating a key, and the only place where its secret appears.
type NewKey struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Expiration int64  `json:"expiration,omitempty"`
	Secret     string `json:"api_key"`
	Encoded    string `json:"encoded"`
}

func (k *Key) read(r *parse.Reader) error {
	return r.Options("api_key_request", k.changeable(r, k.Creation), parse.Options{parse.Var("name", r.String, &k.Name)})
}

// changeable returns the options that an update may give too. An expiration counts from now.
func (k *Key) changeable(r *parse.Reader, now int64) parse.Options {
	return parse.Options{
		parse.Func("metadata", func() error { return access.ReadMetadata(r, "API key", &k.Metadata) }),
		parse.Func("role_descriptors", func() error {
			clear(k.Roles)
			return r.Object(func(name string) error {
				var role access.Role
				err := role.Read(r)
				k.Roles[name] = role
				return err
			})
		}),
		parse.Func("expiration", func() error {
			var text string

			if err := r.String(&text); err != nil {
				return err
			}
			life, err := compat.ParseDuration("expiration", text)
			if life >= 0 {
				k.Expiration = now + life.Milliseconds()
			}
			return err
		}),
	}
}

// CreateKey makes a key with no more than the privileges that its maker has now.
func (s *Service) CreateKey(ctx context.Context, by *Subject, body []byte) (*NewKey, error) {
	k := Key{
		ID: state.NewID(), Type: "rest", Creation: time.Now().UnixMilli(), Owner: by.User.Name, Realm: realmOf(by.User.Name).Name,
		Metadata: []byte("{}"), Roles: map[string]access.Role{},
	}
	if by.Key != nil {
		return nil, compat.Unsupported("creating an API key with an API key")
	}
	if err := parse.Read(body, k.read); err != nil {
		return nil, err
	}
	if k.Name == "" {
		return nil, compat.ValidationFailed("api key name is required")
	}
	if err := s.deleteOldKeys(ctx); err != nil {
		return nil, err
	}
	current := s.master.State()
	secret := state.NewID()
	digest := sha256.Sum256([]byte(secret))
	err := s.save(ctx, current, state.APIKeys, k.ID, storedKey{k, digest[:], rolesOf(current, by.User.Roles)})
	return &NewKey{
		ID: k.ID, Name: k.Name, Expiration: k.Expiration, Secret: secret,
		Encoded: base64.StdEncoding.EncodeToString([]byte(k.ID + ":" + secret)),
	}, err
}

// UpdateKey changes one of the caller's own keys, and limits it by the privileges that they have now.
// It reports whether that made a difference.
func (s *Service) UpdateKey(ctx context.Context, by *Subject, id string, body []byte) (updated bool, err error) {
	if by.Key != nil {
		return false, compat.IllegalArgument("authentication via API key not supported: only the owner user can update an API key")
	}
	current, err := s.latest(ctx)
	if err != nil {
		return false, err
	}
	stored := load[storedKey](current, state.APIKeys, id)
	switch {
	case stored == nil || stored.Key.Owner != by.User.Name:
		return false, notFound("no API key owned by requesting user found for ID [%s]", id)
	case !stored.Key.active():
		return false, compat.IllegalArgument("cannot update invalidated or expired API key [%s]", id)
	case !parse.IsBlank(body):
		err := parse.Read(body, func(r *parse.Reader) error {
			return r.Options("update_api_key_request", stored.Key.changeable(r, time.Now().UnixMilli()))
		})
		if err != nil {
			return false, err
		}
	}
	stored.LimitedBy = rolesOf(current, by.User.Roles)
	changed, err := json.Marshal(stored)
	if err != nil || bytes.Equal(changed, current.Definition(state.APIKeys, id).Body) {
		return false, err
	}
	return true, s.save(ctx, current, state.APIKeys, id, stored)
}

func (s *Service) deleteOldKeys(ctx context.Context) error {
	if last := s.swept.Load(); last != nil && time.Since(*last) < sweepInterval || !s.swept.CompareAndSwap(last, new(time.Now())) {
		return nil
	}
	var old []string
	for _, k := range keysOf(s.master.State(), nil) {
		if !k.Key.activeAt(time.Now().Add(-keyRetention)) {
			old = append(old, k.Key.ID)
		}
	}
	if old == nil {
		return nil
	}
	return s.commit(ctx, &state.Undefine{Kind: state.APIKeys, Names: old})
}

// keysOf returns the keys with the given ids, or all keys if there are no ids, in order of id.
func keysOf(current *state.State, ids []string) (keys []*storedKey) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	if len(ids) == 0 {
		for d := range current.Definitions(state.APIKeys) {
			ids = append(ids, d.Name)
		}
	}
	for _, id := range ids {
		if k := load[storedKey](current, state.APIKeys, id); k != nil {
			keys = append(keys, k)
		}
	}
	return keys
}

// KeyFilter selects the keys that match all of its non-empty fields.
type KeyFilter struct {
	IDs                []string
	Name, Owner, Realm string
	Own, ActiveOnly    bool
}

// ParseBody reads the body of a request to invalidate keys.
func (f *KeyFilter) ParseBody(body []byte) error {
	err := parse.Read(body, func(r *parse.Reader) error {
		return r.Options("invalidate_api_key", parse.Options{
			parse.Var("id", r.Strings, &f.IDs),
			parse.Var("ids", r.Strings, &f.IDs),
			parse.Var("name", r.String, &f.Name),
			parse.Var("username", r.String, &f.Owner),
			parse.Var("realm_name", r.String, &f.Realm),
			parse.Var("owner", r.Bool, &f.Own),
		})
	})
	if err == nil && (f.IDs != nil && len(f.IDs) == 0 || len(f.IDs) == 0 && f.Name+f.Owner+f.Realm == "" && !f.Own) {
		return compat.ValidationFailed("One of [api key id, api key name, username, realm name] must be specified if [owner] flag is false")
	}
	return err
}

// pick returns the keys that match the filter. A user without the privilege forAll gets only their
// own keys, and an API key without it gets only itself.
func (f *KeyFilter) pick(current *state.State, by *Subject, forAll access.Privilege) []*storedKey {
	all := by.Rights.Holds(forAll)
	return slices.DeleteFunc(keysOf(current, f.IDs), func(stored *storedKey) bool {
		k := &stored.Key
		return (f.Own || !all) && k.Owner != by.User.Name || !all && by.Key != nil && by.Key.ID != k.ID ||
			f.Name != "" && !compat.Match(f.Name, k.Name) ||
			f.Owner != "" && f.Owner != k.Owner || f.Realm != "" && f.Realm != k.Realm || f.ActiveOnly && !k.active()
	})
}

// Keys lists keys, without their secrets.
func (s *Service) Keys(by *Subject, f *KeyFilter) ([]Key, error) {
	if err := by.Rights.Require(access.OwnKeys); err != nil && !by.Rights.Holds(access.ReadKeys) {
		return nil, err
	}
	keys := []Key{}
	for _, k := range f.pick(s.master.State(), by, access.ReadKeys) {
		keys = append(keys, k.Key)
	}
	return keys, nil
}

// Invalidated is the response to invalidating keys.
type Invalidated struct {
	Now    []string `json:"invalidated_api_keys"`
	Before []string `json:"previously_invalidated_api_keys"`
	Errors int      `json:"error_count"` // always 0, because any failure fails the whole request
}

// InvalidateKeys permanently disables the selected keys.
func (s *Service) InvalidateKeys(ctx context.Context, by *Subject, f *KeyFilter) (*Invalidated, error) {
	current, err := s.latest(ctx)
	if err != nil {
		return nil, err
	}
	done := &Invalidated{Now: []string{}, Before: []string{}}
	for _, k := range f.pick(current, by, access.ManageKeys) {
		if k.Key.Invalidated {
			done.Before = append(done.Before, k.Key.ID)
			continue
		}
		k.Key.Invalidated = true
		k.Key.Invalidation = time.Now().UnixMilli()
		k.Digest = nil
		k.LimitedBy = nil
		if err := s.save(ctx, current, state.APIKeys, k.Key.ID, k); err != nil {
			return nil, err
		}
		done.Now = append(done.Now, k.Key.ID)
	}
	return done, nil
}
