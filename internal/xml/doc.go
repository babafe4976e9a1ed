// Package xml reads and writes XML 1.0 with namespaces: as a tree, as a stream of tokens, or split into parts.
//
// Reading is strict. It fetches no DTD and refuses entities.
//
// # Trees
//
// A tree comes from Parse, Excerpt, Split or NewDocument, and is the same thing whichever made it. Many goroutines
// may read one while none changes it.
//
// A Node is 28 bytes of numbers: its links, its label, and where its value is. So the garbage collector does not look
// inside nodes. A tree keeps them in pages (tree.go), each name once in a table of labels (labels.go), and the values
// side by side in blocks of text (texts.go). Of its source it keeps only the line and column of each node,
// beside its page. A node never moves, so a *Node stands for it, may be compared or be a key, and keeps its tree alive.
//
// # Changing a tree
//
// A Builder changes any tree in place, each step in a time that does not depend on the tree's size.
// Strings that were taken from a tree never change. Nodes are linked only within a tree; AppendCopy brings one over
// from another. To change a tree that others may be reading, such as a message's, copy it into a NewDocument first.
//
// Nodes are numbered as they are made, which for a parsed tree is document order. After code has added one, the next
// Compare or Order walks the tree once to find the order again. The memory of removed nodes and replaced values is
// given back when it comes to half of the tree's (sweep.go).
package xml
