package host

// headroom spaces out garbage collections. A busy host keeps little and allocates much, so the collector would run
// dozens of times a second. Unlike a higher GOGC this adds a fixed amount to a heap of any size, and as it is never
// written to, it takes no memory itself.
func headroom() []byte { return make([]byte, 16<<20) }
