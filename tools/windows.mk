.PHONY: test-windows

test-windows: build ## Take the demo to a production with the Windows build under Wine, and compare it with this machine's
	@tools/test-windows
