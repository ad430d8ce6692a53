package devlib

// ErrorIs is errors.Is, for an error that is wrapped at most three times. The
// steps are spelled out so that the linker sees one dynamic type at each.
func ErrorIs(err, target error) bool {
	if err == nil || target == nil {
		return err == target
	}
	found, err := matchOrUnwrap(err, target)
	if err != nil {
		found, err = matchOrUnwrap(err, target)
	}
	if err != nil {
		found, err = matchOrUnwrap(err, target)
	}
	if err != nil {
		found, err = matchOrUnwrap(err, target)
	}
	if err != nil {
		panic("errors.Is in a kernel follows at most three wrappers")
	}
	return found
}

func matchOrUnwrap(err, target error) (found bool, inner error) {
	if err == target {
		return true, nil
	}
	if custom, ok := err.(interface{ Is(error) bool }); ok && custom.Is(target) {
		return true, nil
	}
	switch wrapper := err.(type) {
	case interface{ Unwrap() error }:
		return false, wrapper.Unwrap()
	case interface{ Unwrap() []error }:
		panic("errors.Is in a kernel does not follow joined errors")
	}
	return false, nil
}
