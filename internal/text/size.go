package text

import "fmt"

// Size gives a number of bytes as disks are sold and downloads are stated: "190 GB", "2.5 GB" or "500 MB".
func Size(bytes int64) string {
	switch size := float64(bytes); {
	case size >= 10e9:
		return fmt.Sprintf("%.0f GB", size/1e9)
	case size >= 1e9:
		return fmt.Sprintf("%.2g GB", size/1e9)
	default:
		return fmt.Sprintf("%.0f MB", size/1e6)
	}
}
