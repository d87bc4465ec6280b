"""Everything that looks at pixels. Imports point down: pixels, edges, measure, detect, svr."""
