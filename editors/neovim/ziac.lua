-- ziac for Neovim 0.11 or later. Copy this file to ~/.config/nvim/plugin/.

local specs = { "agent.spec.md", "company.spec.md" }

vim.lsp.config("ziac", {
  cmd = { "ziac", "lsp" },
  filetypes = { "markdown", "yaml", "json", "python" },
  -- Only files inside a layer or a company. The server reads unsaved schemas, fixtures and pages too.
  root_dir = function(buffer, attach)
    local layer = vim.fs.root(vim.api.nvim_buf_get_name(buffer), specs)
    if layer then
      attach(vim.fs.root(layer, ".git") or layer)
    end
  end,
  -- One server for all layers, so that a child sees its parent's unsaved text.
  reuse_client = function(client)
    return client.name == "ziac"
  end,
  -- Has diagnostics pushed, so that the last word after a reload is always the server's.
  capabilities = { workspace = { diagnostics = { refreshSupport = false } } },
  on_attach = function(client, buffer)
    local name = vim.fs.basename(vim.api.nvim_buf_get_name(buffer))
    if vim.list_contains(specs, name) or vim.endswith(name, ".build.yaml") then
      vim.bo[buffer].expandtab, vim.bo[buffer].shiftwidth = true, 2
      vim.lsp.completion.enable(true, client.id, buffer)
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end
  end,
})
vim.lsp.enable("ziac")
