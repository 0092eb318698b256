// A Cortex-M core that raises an interrupt in the same block as a WFI or WFE both
// falls asleep and enters the handler. Nothing is pending then, so Renode would leave it there.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System;
    using System.Reflection;

    using Antmicro.Renode.Peripherals.CPU;

    internal sealed class Waker : IDisposable
    {
        public Waker(CortexM cpu)
        {
            this.cpu = cpu;
            cpu.AddHookAtInterruptBegin(OnException);
        }

        public void Dispose() => Internals.Method<TranslationCPU, Action<Action<ulong>>>(cpu, "RemoveHookAtInterruptBegin")(OnException);

        // Such an interrupt ends the turn before the handler's first instruction.
        public void AfterTurn()
        {
            if(enteredAt == cpu.ExecutedInstructions)
            {
                ((Action)wake.GetValue(cpu))();
                cpu.SetEventFlag(true);
            }
            enteredAt = null;
        }

        // Waking the core here would change the exception's number.
        private void OnException(ulong _) => enteredAt = cpu.ExecutedInstructions;

        private ulong? enteredAt;
        private readonly CortexM cpu;
        private readonly FieldInfo wake = Internals.Field<TranslationCPU>("TlibCleanWfiProcState");
    }
}
