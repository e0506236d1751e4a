module seamwire.local/runtime

go 1.23
