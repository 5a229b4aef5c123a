"""For hosts whose API only starts a session: the trigger clients, and the completion records.

Such an API says that a request was accepted, and nothing of its outcome. A task is done only once
the session has called the worker's service back, and the service has validated its output.
"""
