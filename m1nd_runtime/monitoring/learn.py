"""`learn`, which stores feedback and then checks the locks that are watched `on_learn`."""

from m1nd_runtime.learning import feedback
from m1nd_runtime.learning.feedback import FeedbackRequest, Learned
from m1nd_runtime.monitoring.daemon import check_locks_after_learning
from m1nd_runtime.runtime.call import Call


def learn(call: Call, request: FeedbackRequest) -> Learned:
    learned = feedback.learn(call, request)
    check_locks_after_learning(call)
    return learned
