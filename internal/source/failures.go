package source

import "fmt"

// Failures are the errors of single jobs and runs, which a pass went on after.
type Failures []error

// Err is nil if there are none.
func (f Failures) Err() error {
	if len(f) == 0 {
		return nil
	}
	return f
}

func (f Failures) Error() string {
	if len(f) == 1 {
		return f[0].Error()
	}
	return fmt.Sprintf("%v (and %d more faults; the next pass tries again)", f[0], len(f)-1)
}

func (f Failures) Unwrap() error { return f[0] }
