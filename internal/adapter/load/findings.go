package load

import (
	"cmp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/message"
)

const (
	mostListed = 100
	// mostPlaces bounds what is kept so that a problem which several targets have counts once.
	mostPlaces = 100_000
)

// findings count problems, and keep those with the first records.
type findings struct {
	count  int64
	first  []Problem
	places []place
}

type place struct {
	record int
	column string
}

func (p Problem) place() place { return place{p.Record, message.FoldName(p.Column)} }

func (f *findings) add(p Problem) {
	if p.item != "" {
		p.Column, p.item = strings.TrimSuffix(p.item+"."+p.Column, "."), ""
	}
	f.count++
	if len(f.places) < mostPlaces {
		f.places = append(f.places, place{p.Record, p.Column})
	}
	f.list(p)
}

func (f *findings) list(p Problem) {
	at := len(f.first)
	for at > 0 && p.compare(f.first[at-1].Position) < 0 {
		at--
	}
	if at < mostListed {
		f.first = slices.Insert(f.first[:min(len(f.first), mostListed-1)], at, p)
	}
}

func (f *findings) merge(other *findings) {
	f.count += other.count
	f.places = append(f.places,
		other.places[:min(len(other.places), mostPlaces-len(f.places))]...)
	for _, p := range other.first {
		f.list(p)
	}
}

// combine counts once what is wrong at the same place for several targets.
func combine(results []*result) (whole findings) {
	counted, listed := map[place]int64{}, map[place]string{}
	var beyond int64
	for _, r := range results {
		own := map[place]int64{}
		for _, at := range r.found.places {
			at.column = message.FoldName(at.column)
			own[at]++
			counted[at] = max(counted[at], own[at])
		}
		beyond = max(beyond, r.found.count-int64(len(r.found.places)))
		for _, p := range r.found.first {
			p.Target = cmp.Or(listed[p.place()], r.Target)
			if p.Target == r.Target {
				listed[p.place()] = r.Target
				whole.list(p)
			}
		}
	}
	whole.count = beyond
	for _, n := range counted {
		whole.count += n
	}
	return whole
}

func (f *findings) conceal(concealer *strings.Replacer) {
	concealed := func(text *string) *string {
		if text == nil {
			return nil
		}
		return new(concealer.Replace(*text))
	}
	for i := range f.first {
		p := &f.first[i]
		p.Sent, p.Stored = concealed(p.Sent), concealed(p.Stored)
		p.Reason = concealer.Replace(p.Reason)
	}
}
