package server

import (
	"net/http"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/state"
)

var (
	pageParams = integers("from size", 0)
	// A change always reaches the analyzers before it is answered, whatever refresh says.
	editSynonymsParams = flags("refresh")
)

func (ps params) page() admin.Page {
	from, _ := ps.integer("from")
	size, given := ps.integer("size")
	if !given {
		size = 10
	}
	return admin.Page{From: int(from), Size: int(size)}
}

func (s *Server) getSynonyms(x *exchange) error {
	current, err := s.state(x)
	switch set, rule := x.params["set_id"], x.params["rule_id"]; {
	case err != nil:
		return err
	case rule != "":
		return x.encode(admin.SynonymRule(current, set, rule))
	case set != "":
		return x.encode(admin.ListSynonymRules(current, set, x.params.page()))
	}
	return x.encode(admin.ListSynonymSets(current, x.params.page()), nil)
}

func (s *Server) editSynonyms(x *exchange, edit *state.EditSynonyms, err error) error {
	if err != nil {
		return err
	}
	edit.Set = x.params["set_id"]
	edited, err := s.Admin.Analysis.EditSynonyms(x.ctx, edit, x.params.timeouts())
	if edit.Delete {
		return x.encode(admin.Acknowledged{Acknowledged: true}, err)
	}
	if edited.Result == "created" {
		x.status = http.StatusCreated
	}
	return x.encode(edited, err)
}

func (s *Server) putSynonymSet(x *exchange) error {
	rules, err := admin.ParseSynonymSet(x.body)
	return s.editSynonyms(x, &state.EditSynonyms{Replace: true, Put: rules}, err)
}

func (s *Server) deleteSynonymSet(x *exchange) error {
	return s.editSynonyms(x, &state.EditSynonyms{Delete: true}, nil)
}

func (s *Server) putSynonymRule(x *exchange) error {
	rule, err := admin.ParseSynonymRule(x.params["rule_id"], x.body)
	return s.editSynonyms(x, &state.EditSynonyms{Put: []state.SynonymRule{rule}}, err)
}

func (s *Server) deleteSynonymRule(x *exchange) error {
	return s.editSynonyms(x, &state.EditSynonyms{Remove: []string{x.params["rule_id"]}}, nil)
}
