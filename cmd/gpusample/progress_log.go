package main

import (
	"fmt"
	"sync"
	"time"

	"gpusample"
)

const (
	firstLogDelay = 10 * time.Second // a shorter fit logs no progress
	logInterval   = 30 * time.Second
)

// A progressLog writes progress as whole lines. It uses a timer, because reading and setup report nothing for minutes.
type progressLog struct {
	writeLine func(string)

	mu     sync.Mutex
	latest gpusample.Progress
	timer  *time.Timer // nil after close
}

func startProgressLog(writeLine func(string)) *progressLog {
	p, start := &progressLog{writeLine: writeLine, latest: gpusample.Progress{Phase: "reading the data"}}, time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(firstLogDelay, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.timer != nil {
			p.writeLine(fmt.Sprintf("[%v] %s", time.Since(start).Round(time.Second), formatProgress(p.latest)))
			p.timer.Reset(logInterval)
		}
	})
	return p
}

func (p *progressLog) show(progress gpusample.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = progress
}

func (p *progressLog) note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writeLine(text)
}

func (p *progressLog) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer.Stop()
	p.timer = nil
}
