package main

import "testing"

func TestWords(*testing.T) { main() }
