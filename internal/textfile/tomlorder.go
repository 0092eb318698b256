package textfile

import "github.com/pelletier/go-toml/v2/unstable"

// FirstLines returns the line on which each entry of a top-level table first appears.
func (t TOML) FirstLines(table string) map[string]int {
	var parser unstable.Parser
	parser.Reset(t.Text)
	lines := map[string]int{}
	var header []string
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind != unstable.KeyValue {
			header = nil
		}
		path := header[:len(header):len(header)]
		var at unstable.Range
		for parts := node.Key(); parts.Next(); {
			at, path = parts.Node().Raw, append(path, string(parts.Node().Data))
		}
		if node.Kind != unstable.KeyValue {
			header = path
		}
		if len(path) > 1 && path[0] == table && lines[path[1]] == 0 {
			lines[path[1]] = parser.Shape(at).Start.Line
		}
	}
	return lines
}
