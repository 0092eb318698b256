// An AArch64 core, which mends where Renode's own class falls short of one in a cluster.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System;
    using System.Linq;

    using Antmicro.Migrant;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Logging;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Peripherals.IRQControllers;

    public sealed class ClusterCore : ARMv8A, ICPU
    {
        public ClusterCore(IMachine machine, string cpuType, ARM_GenericInterruptController genericInterruptController, uint cpuId)
            : base(machine, cpuType, genericInterruptController, cpuId)
        {
            AddHookAtInterruptBegin(OnException);
        }

        // Renode does not pass a broadcast TLB invalidation on to the other cores, and tells
        // them of changed code only when the store misses the writer's TLB. Both come right
        // if a core starts with an empty TLB whenever another has run since its last turn.
        public override ExecutionResult ExecuteInstructions(ulong budget, out ulong executed)
        {
            if(overtaken && hasEntries)
            {
                FlushTlb();
                hasEntries = false;
            }
            overtaken = false;
            var result = base.ExecuteInstructions(budget, out executed);
            if(executed > 0)
            {
                hasEntries = true;
                others ??= machine.SystemBus.GetCPUs().OfType<ClusterCore>().Where(core => core != this).ToArray();
                foreach(var other in others)
                {
                    other.overtaken = true;
                }
            }
            if(result == ExecutionResult.Aborted && (PC.RawValue & ~0x7ffUL) == NoVectors || fruitless >= Lockup)
            {
                this.Log(LogLevel.Error, "{0}", fruitless >= Lockup ? firstException : DescribeException());
                return ExecutionResult.Aborted;
            }
            return result;
        }

        // Renode aborts at an interrupt unless HCR_EL2's IMO, FMO and AMO agree. Guests get
        // no FIQ and no SError, so those two bits can follow the one that routes IRQs.
        public override void OnGPIO(int number, bool value)
        {
            if(value)
            {
                OnFirstInterrupt?.Invoke();
                OnFirstInterrupt = null;
                const ulong imo = 1 << 4, routing = 7 << 3;
                var hcr = GetSystemRegisterValue("HCR_EL2");
                var agreed = (hcr & imo) != 0 ? hcr | routing : hcr & ~routing;
                if(agreed != hcr)
                {
                    SetSystemRegisterValue("HCR_EL2", agreed);
                }
            }
            base.OnGPIO(number, value);
        }

        // Renode's GICv2 takes a core's whole affinity for the number of its CPU interface, and
        // cannot reach one above 7. It asks through this interface; MPIDR comes from the class.
        uint ICPU.MultiprocessingId => (MultiprocessingId | MultiprocessingId >> 8 | MultiprocessingId >> 16) & 0xff;

        // A core that cannot run the first instruction of a vector takes exceptions for ever,
        // and Renode would never come back from them.
        private void OnException(ulong _)
        {
            var executed = ExecutedInstructions;
            fruitless = executed == executedAtException ? fruitless + 1 : 0;
            executedAtException = executed;
            if(fruitless == 1)
            {
                firstException = DescribeException();
            }
            else if(fruitless >= Lockup)
            {
                RequestReturn();
            }
        }

        // Of the exception that has brought the core to a vector.
        private string DescribeException()
        {
            var level = (int)ExceptionLevel;
            ulong Read(string name) => GetSystemRegisterValue($"{name}_EL{level}");
            var cause = (PC.RawValue & 0x180) == 0 ? $"an exception (ESR_EL{level} = 0x{Read("ESR"):x})" : "an interrupt";
            var trouble = Read("VBAR") == NoVectors ? "the guest has set no vectors" : $"cannot run the vectors at 0x{Read("VBAR"):x}";
            return $"it took {cause} at PC 0x{Read("ELR"):x}, and {trouble} in VBAR_EL{level}";
        }

        [Transient]
        internal Action OnFirstInterrupt;

        private const int Lockup = 100;

        // What the secure monitor leaves in VBAR_EL1 and VBAR_EL2.
        private const ulong NoVectors = 0xff_ffff_f800;

        [Transient]
        private ClusterCore[] others;
        private volatile bool overtaken;
        private bool hasEntries;
        private ulong executedAtException;
        private int fruitless; // exceptions in a row with no instruction between them
        private string firstException;
    }
}
