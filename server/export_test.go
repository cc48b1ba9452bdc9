package server

import "github.com/taut-search/taut/cluster/access"

// Route is a row of the route table, for the tests outside the package.
type Route struct {
	Methods, Paths string
	Needs          access.Privilege
	NeedsBody      bool
}

func Routes() (all []Route) {
	for _, r := range routes {
		all = append(all, Route{Methods: r.methods, Paths: r.paths, Needs: r.needs, NeedsBody: r.body.isRequired()})
	}
	return all
}
