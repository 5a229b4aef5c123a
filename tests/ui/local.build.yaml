target: host-plugin/claude-code
models: {clerk: {provider: anthropic, model: claude-sonnet-4-5}}
