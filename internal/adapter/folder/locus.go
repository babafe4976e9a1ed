package folder

import "github.com/waybill/waybill/internal/message"

// A Locus tells a mounted share from the empty folder that it leaves behind.
type Locus struct {
	Mount  string `json:"mount"` // the mount point that the folder lies under
	Device uint64 `json:"device"`
	Inode  uint64 `json:"inode"`
}

// isLike does not expect a share to keep its device number, which differs between machines and between mounts.
// Its inodes are the server's, where it has any, even for a host that is the server.
func (l Locus) isLike(other Locus) bool {
	return l.Inode == other.Inode || (l.Mount == other.Mount && (l.Mount != "/" || l.Device == other.Device))
}

// checkMounted tells a share that is away, which is worth waiting for, from a folder that was emptied.
func checkMounted(site Site, files Files, written string, was Locus) error {
	dir, ours := site.Resolve(written)
	now, err := files.Locate(dir)
	if isMissing(err) && ours {
		return nil
	}
	if err != nil || !now.isLike(was) {
		return message.Unreachable.Errorf("%s is not the folder that Waybill was working in; mount it again", site.Name(dir))
	}
	return nil
}
