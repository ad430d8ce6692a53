package limits

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupBytes(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"none": {nil, math.MaxInt64},
		"version 2, limited above": {map[string]string{
			"proc/self/cgroup":             "0::/a/b\n",
			"sys/fs/cgroup/a/b/memory.max": "max\n",
			"sys/fs/cgroup/a/memory.max":   "4096\n",
			"sys/fs/cgroup/c/memory.max":   "1\n",
		}, 4096},
		"version 2, in a container": {map[string]string{
			"proc/self/cgroup":         "0::/\n",
			"sys/fs/cgroup/memory.max": "8192\n",
		}, 8192},
		"version 1, in a container": {map[string]string{
			"proc/self/cgroup":                           "5:cpu,cpuacct:/x\n4:memory:/docker/f00\n0::/\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "12288\n",
			"sys/fs/cgroup/x/memory.max":                 "1\n",
		}, 12288},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := CgroupBytes(root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
