-- Types, hovers and converts in Neovim, and prints what it then shows.

local function show(text)
  io.stdout:write(text, "\n")
end

local function wait_for(is_done)
  assert(vim.wait(120000, is_done, 20), "timed out")
end

local function put_cursor(pattern)
  assert(vim.fn.search(pattern, "w") > 0)
end

local function has(rule)
  for _, found in ipairs(vim.diagnostic.get(0)) do
    if found.code == rule then
      return found
    end
  end
end

local function choose(title)
  local tick = vim.b.changedtick
  vim.ui.select = function(items, options, on_choice)
    for _, item in ipairs(items) do
      if vim.startswith(options.format_item(item), title) then
        return on_choice(item)
      end
    end
  end
  vim.lsp.buf.code_action()
  wait_for(function() return vim.b.changedtick ~= tick end)
end

local function main()
  vim.cmd("edit main.cu")
  wait_for(function() return has("unprefetched-launch") end)

  put_cursor("cudaDeviceSynchronize")
  vim.cmd("delete")
  wait_for(function() return has("unsynchronized-host-access") end)
  local found = has("unsynchronized-host-access")
  show("found at: " .. vim.fn.getline(found.lnum + 1):sub(found.col + 1))
  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
  choose("Fix: ")
  wait_for(function() return not has("unsynchronized-host-access") end)

  put_cursor("x, ")
  local place = vim.lsp.util.make_position_params(0, "utf-16")
  local _, reply = next(vim.lsp.buf_request_sync(0, "textDocument/hover", place, 120000))
  show(reply.result.contents.value)

  choose("Convert 'x'")
  wait_for(function() return #vim.diagnostic.get(0) == 0 end)
  vim.cmd("write converted.cu")
end

local is_ok, problem = pcall(main)
show(is_ok and "done" or problem)
vim.cmd(is_ok and "qall!" or "cquit")
