package devicetree

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/u-root/u-root/pkg/dt"
)

// Node is a node of a tree that is being built. Unlike a blob's, its values
// keep their types, so that it can be written as source too.
type Node struct {
	name, label string
	properties  []property
	children    []*Node
}

// property has at most one kind of value. With none, it is a flag.
type property struct {
	name    string
	strings []string
	cells   []uint32
	refs    []*Node
}

// NewRoot returns the root of an empty tree.
func NewRoot() *Node { return &Node{} }

// Child adds a node below n and returns it.
func (n *Node) Child(name string) *Node {
	child := &Node{name: name}
	n.children = append(n.children, child)
	return child
}

// Label names n, so that Refs can point to it.
func (n *Node) Label(label string) *Node {
	n.label = label
	return n
}

// Flag adds a property with no value.
func (n *Node) Flag(name string) *Node { return n.add(property{name: name}, true) }

// Strings adds a list of strings, unless it is empty.
func (n *Node) Strings(name string, values ...string) *Node {
	return n.add(property{name: name, strings: values}, len(values) > 0)
}

// Cells adds a list of 32-bit numbers, unless it is empty.
func (n *Node) Cells(name string, values ...uint32) *Node {
	return n.add(property{name: name, cells: values}, len(values) > 0)
}

// Refs adds a list of references to labelled nodes, unless it is empty.
func (n *Node) Refs(name string, targets ...*Node) *Node {
	return n.add(property{name: name, refs: targets}, len(targets) > 0)
}

// Reg adds a reg property, for a parent with two cells of address and two of size.
func (n *Node) Reg(spans ...Span) *Node {
	var cells []uint32
	for _, s := range spans {
		cells = append(cells, uint32(s.Address>>32), uint32(s.Address), uint32(s.Size>>32), uint32(s.Size))
	}
	return n.Cells("reg", cells...)
}

func (n *Node) add(p property, wanted bool) *Node {
	if wanted {
		n.properties = append(n.properties, p)
	}
	return n
}

// Source returns the tree below a root as dtc reads it.
func (n *Node) Source() string {
	var text strings.Builder
	text.WriteString("/dts-v1/;\n\n/ {\n")
	n.writeBody(&text, "\t")
	text.WriteString("};\n")
	return text.String()
}

func (n *Node) writeBody(text *strings.Builder, indent string) {
	for _, p := range n.properties {
		fmt.Fprintf(text, "%s%s%s;\n", indent, p.name, p.source())
	}
	for _, child := range n.children {
		heading := child.name
		if child.label != "" {
			heading = child.label + ": " + heading
		}
		fmt.Fprintf(text, "\n%s%s {\n", indent, heading)
		child.writeBody(text, indent+"\t")
		fmt.Fprintf(text, "%s};\n", indent)
	}
}

func (p property) source() string {
	var words []string
	for _, s := range p.strings {
		words = append(words, strconv.Quote(s))
	}
	if len(words) > 0 {
		return " = " + strings.Join(words, ", ")
	}
	for _, cell := range p.cells {
		words = append(words, fmt.Sprintf("%#x", cell))
	}
	for _, target := range p.refs {
		words = append(words, "&"+target.label)
	}
	if len(words) > 0 {
		return " = <" + strings.Join(words, " ") + ">"
	}
	return ""
}

// Flatten returns the tree below a root as dtc would compile it.
func (n *Node) Flatten() *Tree {
	const version, lastCompatible = 17, 16
	handles := map[*Node]uint32{}
	n.numberTargets(handles)
	return &Tree{&dt.FDT{
		Header:   dt.Header{Magic: dt.Magic, Version: version, LastCompVersion: lastCompatible},
		RootNode: n.flatten(handles),
	}}
}

// numberTargets gives a phandle to each node that another refers to.
func (n *Node) numberTargets(handles map[*Node]uint32) {
	for _, p := range n.properties {
		for _, target := range p.refs {
			if handles[target] == 0 {
				handles[target] = uint32(len(handles) + 1)
			}
		}
	}
	for _, child := range n.children {
		child.numberTargets(handles)
	}
}

func (n *Node) flatten(handles map[*Node]uint32) *dt.Node {
	flat := dt.NewNode(n.name)
	for _, p := range n.properties {
		var value []byte
		for _, s := range p.strings {
			value = append(append(value, s...), 0)
		}
		for _, cell := range p.cells {
			value = binary.BigEndian.AppendUint32(value, cell)
		}
		for _, target := range p.refs {
			value = binary.BigEndian.AppendUint32(value, handles[target])
		}
		flat.Update(dt.Property{Name: p.name, Value: value})
	}
	if handle, referred := handles[n]; referred {
		flat.Update(dt.PropertyU32("phandle", handle))
	}
	for _, child := range n.children {
		flat.Children = append(flat.Children, child.flatten(handles))
	}
	return flat
}
