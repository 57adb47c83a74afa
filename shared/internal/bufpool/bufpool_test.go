package bufpool

import "testing"

func TestEverySizeIsServedWhateverCameBack(t *testing.T) {
	for _, size := range []int{0, 1, least, least + 1, 4 * least, 4*least + 1, 16*least + 1, Max, Max + 1} {
		Put(nil)
		Put(make([]byte, size+1))
		data := Get(size)
		if len(data) != size || cap(data) > max(least, 4*size) {
			t.Errorf("Get(%d) has length %d and capacity %d", size, len(data), cap(data))
		}
		Put(data)
	}
}
