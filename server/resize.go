package server

import (
	"slices"

	"github.com/taut-search/taut/cluster/coordinate/admin"
)

var closeParams = slices.Concat(changeParams, selectorParams, activeShardsParam)

func (s *Server) closeIndex(x *exchange) error {
	return x.encode(s.Admin.Indices.Close(x.ctx, x.params.selectorLike(forOpen), x.params.activeShards(), x.params.timeouts()))
}

func (s *Server) openIndex(x *exchange) error {
	return x.encode(s.Admin.Indices.Open(x.ctx, x.params.selectorLike(forClosed), x.params.activeShards(), x.params.timeouts()))
}

func (s *Server) addBlock(x *exchange) error {
	return x.encode(s.Admin.Indices.AddBlock(x.ctx, x.params.selectorLike(forOpen), x.params["block"], x.params.timeouts()))
}

func resize(kind string) func(*Server, *exchange) error {
	return func(s *Server, x *exchange) error {
		request := &admin.Resize{Kind: kind, Source: x.params["index"], Target: x.params["target"]}
		if err := request.ParseBody(x.body); err != nil {
			return err
		}
		return x.encode(s.Admin.Resizes.Resize(x.ctx, request, x.params.activeShards(), x.params.timeouts()))
	}
}
