package scenario

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// operator compares two values.
type operator string

func (st *statement) operator() (operator, error) {
	op, err := st.choice("==", "!=", "<", "<=", ">", ">=")
	return operator(op), err
}

// holds reports whether the operator is true of a comparison that came out as order: -1, 0 or 1.
func (op operator) holds(order int) bool {
	switch {
	case order < 0:
		return op == "<" || op == "<=" || op == "!="
	case order > 0:
		return op == ">" || op == ">=" || op == "!="
	default:
		return op == "==" || op == "<=" || op == ">="
	}
}

func (op operator) orders() bool { return op != "==" && op != "!=" }

// check is `check A OP B`.
type check struct {
	left, right operand
	op          operator
}

type operandKind int

const (
	variableOperand operandKind = iota // a number if it reads as one, else text
	numberOperand
	textOperand
	memoryOperand
	instructionsOperand
)

type operand struct {
	kind operandKind
	text template // of memory, the address
}

func parseCheck(st *statement) (step Step, err error) {
	var c check
	if c.left, err = st.operand(&step); err != nil {
		return step, err
	}
	if c.op, err = st.operator(); err != nil {
		return step, err
	}
	if c.right, err = st.operand(&step); err != nil {
		return step, err
	}
	step.action = c
	return step, nil
}

// operand reads one side of a check, and adds what it needs to step.
func (st *statement) operand(step *Step) (o operand, err error) {
	t, err := st.next("the form A OP B, with blanks around OP")
	if err != nil {
		return o, err
	}
	lower := strings.ToLower(t.text)
	switch {
	case t.kind == stringToken:
		o.kind = textOperand
	case lower == "instructions":
		o.kind, step.needs = instructionsOperand, step.needs|machine.CountsInstructions
	case strings.HasPrefix(lower, "mem32[") && strings.HasSuffix(lower, "]"):
		o.kind, step.needs = memoryOperand, step.needs|machine.ReadsMemory
		t.text = t.text[len("mem32[") : len(t.text)-1]
	case strings.Contains(t.text, "${"):
		o.kind = variableOperand
	case parseNumber(t.text) != nil:
		o.kind = numberOperand
	default:
		return o, fmt.Errorf("%q is not a number%s", t.text, textfile.Suggest(t.text, []string{"instructions", "mem32[ADDRESS]", "${NAME}", `"TEXT"`}))
	}
	o.text, err = st.template(t.text)
	return o, err
}

// parseNumber reads a decimal, 0x or 0b number exactly, or returns nil. A leading zero is not octal.
func parseNumber(text string) *big.Rat {
	const longest, largestExponent = 100, 1000
	text = strings.ToLower(strings.TrimSpace(text))
	if len(text) > longest || strings.ContainsAny(text, "/p") {
		return nil
	}
	if _, exponent, found := strings.Cut(text, "e"); found && !strings.Contains(text, "0x") {
		if n, err := strconv.Atoi(exponent); err != nil || max(n, -n) > largestExponent {
			return nil
		}
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}

// value is an operand as it was observed. A number may be known only within bounds.
type value struct {
	text        string
	least, most *big.Rat // nil for text
}

func (c check) check(t Target) error {
	for _, o := range []operand{c.left, c.right} {
		if o.kind == memoryOperand && !o.text.hasCapture() {
			if _, err := t.address(o.text.expand(nil, verbatim)); err != nil {
				return err
			}
		}
	}
	return nil
}

// address reads ADDRESS, SYMBOL or either with +OFFSET.
func (t Target) address(text string) (uint64, error) {
	var sum uint64
	for term := range strings.SplitSeq(text, "+") {
		if number := parseNumber(term); number != nil && number.IsInt() && number.Num().IsUint64() {
			sum += number.Num().Uint64()
			continue
		}
		symbols, err := t.Symbols()
		if err != nil {
			return 0, err
		}
		symbol, err := symbols.Lookup(term)
		if err != nil {
			return 0, err
		}
		sum += symbol.Address
	}
	return sum, nil
}

func (o operand) observe(r *runner) (value, error) {
	text := o.text.expand(r.Captures, verbatim)
	switch o.kind {
	case instructionsOperand:
		least, most := r.After.Least-min(r.After.Least, r.Before.Most), r.After.Most-r.Before.Least
		if text = strconv.FormatUint(least, 10); least != most {
			text = fmt.Sprintf("(between %d and %d)", least, most)
		}
		return value{text, new(big.Rat).SetUint64(least), new(big.Rat).SetUint64(most)}, nil
	case memoryOperand:
		address, err := r.address(text)
		if err != nil {
			return value{}, result.Errorf(result.CheckFailed, "%w", err)
		}
		memory, ok := r.Machine.(machine.MemoryReader)
		if !ok {
			return value{}, errors.ErrUnsupported
		}
		word, err := memory.Read32(r.ctx, address)
		if err != nil {
			return value{}, err
		}
		text = fmt.Sprintf("%#x", word)
	}
	number := parseNumber(text)
	return value{text, number, number}, nil
}

func (c check) run(r *runner, record *result.Step) error {
	left, err := c.left.observe(r)
	if err != nil {
		return err
	}
	right, err := c.right.observe(r)
	if err != nil {
		return err
	}
	record.Observed = fmt.Sprintf("%s %s %s", left.text, c.op, right.text)

	kinds := []operandKind{c.left.kind, c.right.kind}
	wantsNumbers := c.op.orders() || slices.ContainsFunc(kinds, func(k operandKind) bool { return k != variableOperand && k != textOperand })
	areNumbers := left.least != nil && right.least != nil
	var holds bool
	switch {
	case wantsNumbers && !areNumbers:
		return result.Errorf(result.CheckFailed, "`%s` does not compare two numbers", record.Observed)
	case wantsNumbers || areNumbers && !slices.Contains(kinds, textOperand):
		// It must hold for every value within the bounds.
		lowest, highest := left.least.Cmp(right.most), left.most.Cmp(right.least)
		holds = c.op.holds(lowest) && c.op.holds(highest) && (lowest == highest || c.op.holds(0))
	default:
		holds = c.op.holds(strings.Compare(left.text, right.text))
	}
	if !holds {
		return result.Errorf(result.CheckFailed, "`%s` does not hold", record.Observed)
	}
	return nil
}
