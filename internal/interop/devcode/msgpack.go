package devcode

// node is a MessagePack value, of the kinds that AMD's metadata holds.
type node struct {
	number int
	text   string
	items  []node // for a map, keys and values in turn
}

func (n node) get(key string) node {
	for i := 0; i+1 < len(n.items); i += 2 {
		if n.items[i].text == key {
			return n.items[i+1]
		}
	}
	return node{}
}

type nodeKind uint8

const (
	invalidNode nodeKind = iota
	numberNode
	textNode
	arrayNode
	mapNode
)

// readHead reads a value's kind, and its number or its length.
func readHead(data []byte) (kind nodeKind, n uint64, rest []byte) {
	if len(data) == 0 {
		return invalidNode, 0, nil
	}
	var width int
	switch tag := data[0]; {
	case tag < 0x80 || tag >= 0xe0:
		kind, n = numberNode, uint64(int8(tag))
	case tag < 0x90:
		kind, n = mapNode, uint64(tag&15)
	case tag < 0xa0:
		kind, n = arrayNode, uint64(tag&15)
	case tag < 0xc0:
		kind, n = textNode, uint64(tag&31)
	case tag == 0xc0 || tag == 0xc2 || tag == 0xc3: // nil, false, true
		kind, n = numberNode, uint64(tag&1)
	case 0xcc <= tag && tag <= 0xd3:
		kind, width = numberNode, 1<<(tag&3)
	case 0xd9 <= tag && tag <= 0xdb:
		kind, width = textNode, 1<<(tag-0xd9)
	case tag == 0xdc || tag == 0xdd:
		kind, width = arrayNode, 2<<(tag&1)
	case tag == 0xde || tag == 0xdf:
		kind, width = mapNode, 2<<(tag&1)
	}
	if len(data) <= width {
		return invalidNode, 0, nil
	}
	for _, b := range data[1 : 1+width] {
		n = n<<8 | uint64(b)
	}
	return kind, n, data[1+width:]
}

func readNode(data []byte, depth int) (v node, rest []byte, ok bool) {
	const maxDepth = 16
	kind, n, rest := readHead(data)
	switch {
	case kind == numberNode:
		return node{number: int(n)}, rest, true
	case kind == invalidNode || n > uint64(len(rest)) || depth > maxDepth:
		return node{}, nil, false
	case kind == textNode:
		return node{text: string(rest[:n])}, rest[n:], true
	case kind == mapNode:
		n *= 2
	}
	for range n {
		var item node
		if item, rest, ok = readNode(rest, depth+1); !ok {
			return node{}, nil, false
		}
		v.items = append(v.items, item)
	}
	return v, rest, true
}
