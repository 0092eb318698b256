# A ticket machine: each read gives the next number. Renode runs this script at
# every access, and keeps its variables in between.
if request.IsInit:
    ticket = 0
elif request.IsRead:
    ticket += 1
    request.Value = ticket
