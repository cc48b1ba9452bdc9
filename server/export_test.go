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
		all = append(all, Route{r.methods, r.paths, r.needs, r.body == requiredBody})
	}
	return all
}
