-- Answers with the type that it was sent, so that the load generator can check the rewriting.
local M = {}

function M.answer()
  ngx.req.read_body()
  local body = ngx.req.get_body_data() or ""
  local _, before = body:find('"queryType":"', 1, true)
  local reply = '{"code":200,"data":"' .. (before and body:match("^%a+", before + 1) or "") .. '","errorMsg":null}'
  ngx.header.content_length = #reply
  ngx.print(reply)
end

return M
