package sensor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/model"
)

// A Quantity is something that a part measures.
type Quantity struct {
	Name     string
	Unit     string
	Min, Max float64 // the widest range that the part can be set up to measure
	Initial  float64
}

// Check returns an error unless value is a number within the quantity's range.
func (q Quantity) Check(value float64) error {
	if value >= q.Min && value <= q.Max {
		return nil
	}
	return fmt.Errorf("%s cannot be %g: its range is %g to %g %s", q.Name, value, q.Min, q.Max, q.Unit)
}

// A Source takes the values of the world around a part.
type Source interface {
	// Quantities lists what can be set.
	Quantities() []Quantity
	// Get returns the value that was last set.
	Get(name string) (float64, error)
	// Set changes a value as of now.
	Set(name string, value float64) error
}

// Values is a [Source] for a model to embed. A reset leaves the values alone.
type Values struct {
	quantities []Quantity
	values     []float64

	// catchUp, if set, takes the measurements that fall due before a value changes.
	catchUp func()
}

// NewValues returns the quantities at their initial values.
func NewValues(env *model.Env, quantities ...Quantity) *Values {
	v := &Values{quantities: quantities}
	for _, q := range quantities {
		v.values = append(v.values, q.Initial)
	}
	env.Persist(&v.values)
	return v
}

// Value returns the value of the i-th quantity.
func (v *Values) Value(i int) float64 { return v.values[i] }

// Quantities implements [Source].
func (v *Values) Quantities() []Quantity { return slices.Clone(v.quantities) }

// Get implements [Source].
func (v *Values) Get(name string) (float64, error) {
	i, err := v.find(name)
	if err != nil {
		return 0, err
	}
	return v.values[i], nil
}

// Set implements [Source].
func (v *Values) Set(name string, value float64) error {
	i, err := v.find(name)
	if err != nil {
		return err
	}
	if err := v.quantities[i].Check(value); err != nil {
		return err
	}
	if v.catchUp != nil {
		v.catchUp()
	}
	v.values[i] = value
	return nil
}

func (v *Values) find(name string) (int, error) {
	if i := slices.IndexFunc(v.quantities, func(q Quantity) bool { return q.Name == name }); i >= 0 {
		return i, nil
	}
	if len(v.quantities) == 0 {
		return 0, fmt.Errorf("unknown quantity %q; this part measures nothing", name)
	}
	var names []string
	for _, q := range v.quantities {
		names = append(names, q.Name)
	}
	return 0, fmt.Errorf("unknown quantity %q; the quantities are %s", name, strings.Join(names, ", "))
}
