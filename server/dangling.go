package server

import (
	"context"
	"net/http"
	"slices"

	"github.com/taut-search/taut/cluster/coordinate/admin"
)

var danglingParams = slices.Concat(changeParams, flags("accept_data_loss"))

func (s *Server) listDangling(x *exchange) error { return x.encode(s.Placement.ListDangling(x.ctx)) }

func (s *Server) importDangling(x *exchange) error {
	return settleDangling(x, s.Placement.ImportDangling)
}

func (s *Server) deleteDangling(x *exchange) error {
	return settleDangling(x, s.Placement.DeleteDangling)
}

func settleDangling(x *exchange, settle func(context.Context, string, bool, admin.Timeouts) (bool, error)) error {
	acknowledged, err := settle(x.ctx, x.params["index_uuid"], x.params.flag("accept_data_loss", false), x.params.timeouts())
	if err != nil {
		return err
	}
	x.status = http.StatusAccepted
	return x.encode(admin.Acknowledged{Acknowledged: acknowledged}, nil)
}
