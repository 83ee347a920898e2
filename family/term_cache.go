package family

import "math"

// A termCache keeps a family's response terms (see Traits.HasResponseTerm) between calls of Density.
// It is direct-mapped, and an entry is a pure function of its key, so no result depends on its contents.
type termCache struct {
	owner   Family
	entries []termEntry
}

// A termEntry is a term's value and derivative, for a response and a parameter.
type termEntry struct{ response, parameter, value, derivative float64 }

// getEntries returns the cache's size entries, which are empty unless the previous caller was also owner.
func (c *termCache) getEntries(owner Family, size int) []termEntry {
	if c.owner != owner {
		c.owner, c.entries = owner, make([]termEntry, size)
		for i := range c.entries {
			c.entries[i].parameter = math.NaN() // equals no key
		}
	}
	return c.entries
}
