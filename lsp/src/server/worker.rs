//! The one thread that holds the state. It takes jobs in the order of their messages, and checks when it has none.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};

use tokio::sync::oneshot;
use tower_lsp_server::jsonrpc::{Error, Result};

/// The state, as the loop sees it.
pub trait Background {
    /// Does one short step of what is left, and says whether there may be more.
    fn step(&mut self) -> bool;
}

/// Nothing ends the loop.
type Job<State> = Option<Box<dyn FnOnce(&mut State) + Send>>;

pub struct Queue<State>(Sender<Job<State>>);

pub struct Jobs<State>(Receiver<Job<State>>);

pub fn queue<State>() -> (Queue<State>, Jobs<State>) {
    let (sender, receiver) = channel();
    (Queue(sender), Jobs(receiver))
}

impl<State> Clone for Queue<State> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<State> Queue<State> {
    pub fn tell(&self, job: impl FnOnce(&mut State) + Send + 'static) {
        _ = self.0.send(Some(Box::new(job)));
    }

    /// The job is queued at once. Cancelling drops the future, and a job that has not begun is then skipped.
    pub fn ask<Answer, Question>(
        &self,
        job: Question,
    ) -> impl Future<Output = Result<Answer>> + use<State, Answer, Question>
    where
        Answer: Send + 'static,
        Question: FnOnce(&mut State) -> Answer + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        self.tell(move |state| {
            if !reply.is_closed() {
                _ = reply.send(job(state));
            }
        });
        let message = "ziac failed on this request; its log has the cause";
        async move { answer.await.map_err(|_| Error { message: message.into(), ..Error::internal_error() }) }
    }

    pub fn stop(&self) {
        _ = self.0.send(None);
    }
}

impl<State: Background> Jobs<State> {
    /// A panic ends its own job or step. Salsa keeps no result of a query that unwound, so the state stays sound.
    pub fn run(self, state: &mut State) {
        loop {
            let job = match self.0.try_recv() {
                Err(TryRecvError::Empty) if catch_unwind(AssertUnwindSafe(|| state.step())).unwrap_or(true) => continue,
                Err(_) => self.0.recv().ok().flatten(),
                Ok(job) => job,
            };
            let Some(job) = job else { return };
            _ = catch_unwind(AssertUnwindSafe(|| job(state)));
        }
    }
}

#[cfg(test)]
mod tests {
    use tower_lsp_server::jsonrpc::ErrorCode;

    use super::*;

    impl Background for Vec<&'static str> {
        fn step(&mut self) -> bool {
            false
        }
    }

    #[test]
    fn a_cancelled_or_panicking_request_costs_that_request_alone() {
        let (queue, jobs) = queue::<Vec<&str>>();
        drop(queue.ask(|done| done.push("cancelled")));
        let panicking = queue.ask(|_| -> u8 { panic!("on purpose") });
        queue.tell(|done| done.push("edit"));
        let later = queue.ask(|done| done.clone());
        queue.stop();
        jobs.run(&mut Vec::new());

        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        assert_eq!(runtime.block_on(panicking).unwrap_err().code, ErrorCode::InternalError);
        assert_eq!(runtime.block_on(later).unwrap(), ["edit"]);
    }
}
