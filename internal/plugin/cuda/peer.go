package cuda

import (
	"errors"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
)

func (s *stream) CopyFromPeer(dst uint64, peer plugin.Device, src uint64, bytes int64) error {
	from, ok := peer.(*device)
	if !ok {
		return errors.ErrUnsupported
	}
	own, ownErr := s.device.context()
	other, otherErr := from.context()
	if err := errors.Join(ownErr, otherErr); err != nil {
		return err
	}
	if err := s.device.enablePeer(from, other); err != nil {
		return err
	}
	return s.device.quick(cu.memcpyPeer, uintptr(dst), own, uintptr(src), other, uintptr(bytes), s.handle)
}

// enablePeer keeps the driver from staging copies in the host's memory.
func (d *device) enablePeer(peer *device, context uintptr) error {
	if _, enabled := d.peers.Load(peer); enabled {
		return nil
	}
	var can int32
	if err := call(cu.canAccessPeer, uintptr(unsafe.Pointer(&can)), uintptr(d.handle), uintptr(peer.handle)); err != nil {
		return err
	}
	if can == 0 {
		return errors.ErrUnsupported
	}
	err := d.call(cu.enablePeer, context, 0)
	if failed, ok := errors.AsType[*driverError](err); err != nil && !(ok && failed.code == errPeerEnabled) {
		return err
	}
	d.peers.Store(peer, true)
	return nil
}
